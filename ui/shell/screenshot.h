#pragma once

#include <string>

namespace quantscope::ui {

class MainWindow;
class Workspace;

// Waits for the page's result and saves the window as PNG. Throws the page's error, if it has one.
void save_screenshot(MainWindow& window, const std::string& path, const Workspace& workspace);

}  // namespace quantscope::ui
