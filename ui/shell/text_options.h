#pragma once

#include "ui/state/workspace.h"
#include "ui/widgets/parts.h"

namespace quantscope::ui {

// Says how a text was read, and opens it again as the user corrects that.
class TextOptions : public Popup {
 public:
  TextOptions(QWidget* parent, Workspace& workspace, const std::string& spec);
};

// Keeps the clipboard's text in a file, so that it can be reloaded and named in a command, and opens that.
void open_clipboard_text(Workspace& workspace);

}  // namespace quantscope::ui
