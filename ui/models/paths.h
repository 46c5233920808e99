// Takes paths from Qt byte for byte. A file's name need not be UTF-8, which a QString cannot hold but a URL
// can.
#pragma once

#include <QFileDialog>
#include <QUrl>
#include <string>

namespace quantscope::ui {

// Returns an empty string unless the URL names a file.
inline std::string path_in_url(const QUrl& url) {
  if (!url.isLocalFile()) return {};
  return QByteArray::fromPercentEncoding(url.path(QUrl::FullyEncoded).toLatin1()).toStdString();
}

// Returns the path that the dialog has announced as `shown`. Only a desktop's own dialog lists names that are
// not UTF-8.
inline std::string chosen_path(const QFileDialog& dialog, const QString& shown) {
  const QList<QUrl> urls = dialog.selectedUrls();
  return shown.contains(QChar::ReplacementCharacter) && urls.size() == 1 ? path_in_url(urls.front())
                                                                         : shown.toStdString();
}

}  // namespace quantscope::ui
