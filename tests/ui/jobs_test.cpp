#include <QSemaphore>
#include <thread>

#include "engine/core/error.h"
#include "tests/support/checks.h"
#include "ui/state/job_runner.h"

using namespace quantscope;
using namespace quantscope::ui;

class JobsTest : public QObject {
  Q_OBJECT

  QStringList heard_;

  // Ends when the gate opens, whether or not it has been asked to stop.
  JobRequest job(const QString& name, QSemaphore* gate = nullptr, bool alone = false) {
    return {[=, this](const JobContext& context) -> Delivery {
              context.deliver([=, this] { heard_.append(name + " began"); });
              if (gate != nullptr) gate->acquire();
              if (context.control.stop.stop_requested()) throw Cancelled();
              return [=, this] { heard_.append(name); };
            },
            [=, this](const JobFailure& failure) { heard_.append(name + ' ' + failure.message); }, alone};
  }

 private Q_SLOTS:
  void init() { heard_.clear(); }

  void the_newest_request_of_a_slot_wins_and_other_slots_go_on() {
    QSemaphore gate;
    JobRunner runner;
    JobSlot view(runner);
    JobSlot other(runner);
    other.run(job("export", &gate));
    QTRY_COMPARE(heard_, QStringList{"export began"});
    for (const char* name : {"first", "second", "third"}) view.run(job(name));
    QTRY_VERIFY(heard_.contains("third"));
    gate.release();
    QTRY_VERIFY(!runner.is_busy());
    QCOMPARE(heard_.join(", "), "export began, third began, third, export");
  }

  void a_job_that_runs_alone_waits_and_is_waited_for() {
    QSemaphore gate;
    JobRunner runner;
    runner.submit(job("before", &gate));
    runner.submit(job("alone", nullptr, true));
    runner.submit(job("after"));
    QTRY_COMPARE(heard_, QStringList{"before began"});
    gate.release();
    QTRY_VERIFY(!runner.is_busy());
    QCOMPARE(heard_.join(", "), "before began, before, alone began, alone, after began, after");
  }

  void cancelling_is_reported_to_running_and_waiting_jobs() {
    QSemaphore gate;
    JobRunner runner;
    runner.submit(job("running", &gate, true));
    runner.submit(job("waiting"));
    QTRY_COMPARE(heard_.size(), 1);
    runner.cancel_all();
    gate.release();
    QTRY_COMPARE(heard_.join(", "), "running began, running Cancelled., waiting Cancelled.");
  }
};

QTEST_GUILESS_MAIN(JobsTest)
#include "jobs_test.moc"
