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

  void a_job_that_runs_alone_lets_others_pass_until_it_has_begun() {
    QSemaphore first_gate;
    QSemaphore second_gate;
    JobRunner runner;
    runner.submit(job("long", &first_gate));
    QTRY_COMPARE(heard_.size(), 1);
    runner.submit(job("alone", &second_gate, true));
    runner.submit(job("short"));
    QTRY_VERIFY(heard_.contains("short"));
    first_gate.release();
    QTRY_VERIFY(heard_.contains("alone began"));
    runner.submit(job("late"));
    second_gate.release();
    QTRY_VERIFY(!runner.is_busy());
    QCOMPARE(heard_.join(", "), "long began, short began, short, long, alone began, alone, late began, late");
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
