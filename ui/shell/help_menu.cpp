#include "ui/shell/help_menu.h"

#include <QMenu>
#include <QMessageBox>

#include "engine/core/version.h"
#include "engine/training/problems/digits.h"

namespace quantscope::ui {
namespace {

constexpr const char* kGestures = R"(<table cellspacing="6">
<tr><td colspan="2"><b>In a chart or a heat map</b></td></tr>
<tr><td>Wheel, + and −</td><td>Zoom</td></tr>
<tr><td>Drag</td><td>Zoom to a box</td></tr>
<tr><td>Shift-drag, middle button, arrows</td><td>Pan</td></tr>
<tr><td>Escape, double click</td><td>Show everything</td></tr>
<tr><td>Click in the legend, 1 to 9</td><td>Hide or show a series</td></tr>
<tr><td>Right click</td><td>Copy, or save as PNG, SVG or CSV</td></tr>
<tr><td colspan="2"><b>In a table</b></td></tr>
<tr><td>Click, Enter</td><td>Open the tensor, or find the value in the map</td></tr>
<tr><td>Click on a title, S</td><td>Sort</td></tr>
<tr><td>Ctrl+C</td><td>Copy the selected rows, or all</td></tr>
</table>)";

void show_box(QWidget* window, const QString& title, const QString& text) {
  auto* box = new QMessageBox(QMessageBox::NoIcon, title, text, QMessageBox::Close, window);
  box->setAttribute(Qt::WA_DeleteOnClose);
  box->open();
}

}  // namespace

QMenu* make_help_menu(QWidget* window) {
  auto* menu = new QMenu("&Help", window);
  menu->addAction("&Keys and gestures", QKeySequence::HelpContents, window,
                  [window] { show_box(window, "Keys and gestures", kGestures); });
  menu->addAction("&About", window, [window] {
    show_box(
        window, "About QuantScope",
        QString(
            "<b>QuantScope %1</b><p>A workbench for low-precision numbers in machine learning.</p>"
            "<p>It links Qt %2 (LGPL 3) and Qt Charts (GPL 3). Whoever gives this program to others "
            "must offer its source under the GPL too.</p>"
            "<p>It also uses oneTBB and Highway (Apache 2.0), fmt and nlohmann-json (MIT), libzip, protozero "
            "and Random123 (BSD), Eigen (MPL 2.0) and, if it was built with CUDA, NVIDIA's runtime "
            "under its own terms.</p><p>%3</p>")
            .arg(version(), qVersion(), kDigitsCredit));
  });
  return menu;
}

}  // namespace quantscope::ui
