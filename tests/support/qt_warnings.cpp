// Makes any Qt warning fail the test that is running, unless the test expects it with QTest::ignoreMessage().
#include <QRegularExpression>
#include <QTest>
#include <mutex>

namespace {

QtMessageHandler test_log_handler = nullptr;

// These come from having no display and no desktop session.
bool is_harmless(const QString& message) {
  return message.startsWith("This plugin does not support ") ||
         message.startsWith("QStandardPaths: XDG_RUNTIME_DIR not set");
}

void fail_on_warnings(QtMsgType type, const QMessageLogContext& context, const QString& message) {
  static std::recursive_mutex mutex;
  const std::scoped_lock lock(mutex);
  if (type == QtCriticalMsg) type = QtWarningMsg;
  if (type == QtWarningMsg) {
    if (is_harmless(message)) return;
    QTest::failOnWarning(QRegularExpression(".*"));
  }
  test_log_handler(type, context, message);
}

}  // namespace

// Qt 6.4 forgets failOnWarning() after each test function, and replaces any handler that was installed before
// the tests start. QTEST_MAIN calls this function, and the linker takes this one before Qt's own, which makes
// the same three calls.
int QTest::qExec(QObject* testObject, int argc, char** argv) {
  qInit(testObject, argc, argv);
  test_log_handler = qInstallMessageHandler(fail_on_warnings);
  const int failures = qRun();
  qCleanup();
  return failures;
}
