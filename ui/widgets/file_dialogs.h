// Dialogs that ask for an existing file or folder without blocking. Each starts where the last choice was
// made. A path is a std::string, because a QString cannot hold a name that is not UTF-8.
#pragma once

#include <QString>
#include <functional>
#include <string>

class QWidget;

namespace quantscope::ui {

using PathChosen = std::function<void(const std::string& path)>;

void ask_for_file(QWidget* parent, const QString& title, const PathChosen& chosen);
void ask_for_folder(QWidget* parent, const QString& title, const PathChosen& chosen);

void start_dialogs_beside(const std::string& path);

}  // namespace quantscope::ui
