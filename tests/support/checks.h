#pragma once

#include <QTest>
#include <cmath>
#include <functional>
#include <string>

namespace quantscope::test {

// The message of the engine's Error that this throws, or "no error".
QString error_of(const std::function<void()>& action);
// Whether this is well-formed XML that has only SVG's drawing elements, and no NaN or infinity in an
// attribute.
bool is_sound_svg(const std::string& svg);

}  // namespace quantscope::test

#define QS_NEAR(actual, expected, tolerance)                                                           \
  do {                                                                                                 \
    const double got = (actual);                                                                       \
    const double wanted = (expected);                                                                  \
    QVERIFY2(got == wanted || std::abs(got - wanted) <= (tolerance),                                   \
             qPrintable(QString("got %1, expected %2").arg(got, 0, 'g', 12).arg(wanted, 0, 'g', 12))); \
  } while (false)

#define QS_CONTAINS(text, part)                                                                 \
  do {                                                                                          \
    const auto whole = QString(text);                                                           \
    QVERIFY2(whole.contains(part), qPrintable(QString("'%1' is not in: %2").arg(part, whole))); \
  } while (false)
