#include <future>
#include <thread>

#include "engine/core/error.h"
#include "tests/support/checks.h"
#include "ui/state/job_runner.h"

using namespace quantscope;
using namespace quantscope::ui;

class JobGate {
 public:
  void acquire() { opened_.wait(); }
  void release() { opening_.set_value(); }

 private:
  std::promise<void> opening_;
  std::shared_future<void> opened_ = opening_.get_future();
};

class JobsTest : public QObject {
  Q_OBJECT

  QStringList heard_;

  // Ends when the gate opens, whether or not it has been asked to stop.
  JobRequest job(const QString& name, JobGate* gate = nullptr, bool alone = false) {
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
    JobGate gate;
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
    JobGate first_gate;
    JobGate second_gate;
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

  void under_load_each_slot_ends_on_its_newest_request() {
    constexpr int kRequests = 3000;
    JobRunner runner;
    std::deque<JobSlot> views;
    std::vector<int> shown(24, -1);
    while (views.size() < shown.size()) views.emplace_back(runner);
    bool went_back = false;
    for (int i = 0; i < kRequests; ++i) {
      const std::size_t view = i % shown.size();
      Delivery show = [&, i, view] { went_back = std::exchange(shown[view], i) > i || went_back; };
      views[view].run({[show](const JobContext& context) {
                         context.control.progress(0.5);
                         context.deliver(show);
                         return show;
                       },
                       [](const JobFailure&) {}, i % 97 == 0});
      if (i % 500 == 250) runner.cancel_all();
      if (i % 7 == 0) QCoreApplication::processEvents();
      QVERIFY(runner.progress().share <= 0.5);
    }
    QTRY_VERIFY_WITH_TIMEOUT(!runner.is_busy(), 60'000);
    QVERIFY(!went_back);
    QCOMPARE(std::ranges::min(shown), kRequests - std::ssize(shown));
  }

  void a_runner_that_goes_waits_for_its_jobs_and_delivers_nothing() {
    {
      JobRunner runner;
      for (int i = 0; i < 40; ++i) runner.submit(job("late"));
    }
    QCoreApplication::processEvents();
    QCOMPARE(heard_, QStringList());
  }

  void cancelling_is_reported_to_running_and_waiting_jobs() {
    JobGate gate;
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
