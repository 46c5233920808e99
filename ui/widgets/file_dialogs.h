// Dialogs that ask for an existing file or folder without blocking. Each starts where the last choice was
// made.
#pragma once

#include <QString>
#include <functional>

class QWidget;

namespace quantscope::ui {

using PathChosen = std::function<void(const QString& path)>;

void ask_for_file(QWidget* parent, const QString& title, const PathChosen& chosen);
void ask_for_folder(QWidget* parent, const QString& title, const PathChosen& chosen);

void start_dialogs_beside(const QString& path);

}  // namespace quantscope::ui
