#include "engine/analyses/plan/knapsack.h"

#include <random>

#include "tests/support/checks.h"

using namespace quantscope;

class KnapsackTest : public QObject {
  Q_OBJECT

  using Groups = std::vector<std::vector<Offer>>;

  // The least cost of each size, by trying every offer at every size.
  static std::vector<double> least_costs(const Groups& groups, Count most) {
    std::vector<double> costs(most + 1, 0);
    for (const std::vector<Offer>& offers : groups) {
      std::vector<double> next(most + 1, INFINITY);
      for (const Offer& offer : offers) {
        for (Count size = offer.bytes; size <= most; ++size)
          next[size] = std::min(next[size], costs[size - offer.bytes] + offer.cost);
      }
      costs = next;
    }
    return costs;
  }

  static double brute_force(const Groups& groups, Count budget, std::size_t group = 0) {
    if (group == groups.size()) return 0;
    double least = INFINITY;
    for (const Offer& offer : groups[group]) {
      if (offer.bytes <= budget)
        least = std::min(least, offer.cost + brute_force(groups, budget - offer.bytes, group + 1));
    }
    return least;
  }

  static void check_total(const Groups& groups, const Allocation& found, Count budget) {
    Offer total;
    for (std::size_t i = 0; i < groups.size(); ++i) total += groups[i].at(found.picks.at(i));
    QCOMPARE(found.total.bytes, total.bytes);
    QCOMPARE(found.total.cost, total.cost);
    QVERIFY(total.bytes <= budget);
  }

 private Q_SLOTS:
  void the_best_gain_per_byte_is_not_always_the_best_plan() {
    const Knapsack knapsack({{{0, 7}, {6, 0}}, {{0, 5}, {5, 0}}, {{0, 5}, {5, 0}}});
    QCOMPARE(knapsack.solve(10).picks, (std::vector<std::size_t>{0, 1, 1}));
    QCOMPARE(knapsack.solve(10).least_possible_cost, 7.0);
    const std::vector<Offer> corners = knapsack.frontier();
    QCOMPARE(corners.size(), 4U);
    QCOMPARE(corners[1].bytes, 6U);
    QCOMPARE(corners[1].cost, 10.0);
  }

  void small_cases_equal_brute_force() {
    std::mt19937 random(1);
    for (int trial = 0; trial < 1500; ++trial) {
      Groups groups(1 + random() % 6);
      for (std::vector<Offer>& offers : groups) {
        offers.resize(1 + random() % 4);
        // Few distinct values make ties; many make offers that lie off the convex curve.
        const unsigned range = trial % 2 == 0 ? 5 : 1000;
        for (Offer& offer : offers) offer = {random() % range, static_cast<double>(random() % range) / 7};
      }
      const Knapsack knapsack(groups);
      const Count budget = knapsack.least_bytes() + random() % (trial % 2 == 0 ? 10 : 1500);
      const Allocation found = knapsack.solve(budget);
      check_total(groups, found, budget);
      QS_NEAR(found.total.cost, brute_force(groups, budget), 1e-9);
      QCOMPARE(found.least_possible_cost, found.total.cost);
      QVERIFY(knapsack.least_bytes() == 0 || std::isinf(brute_force(groups, knapsack.least_bytes() - 1)));
    }
  }

  // Offers that gain almost alike are too many to search.
  void the_bound_holds_where_the_search_gives_up() {
    std::mt19937 random(2);
    Groups groups(300);
    for (std::vector<Offer>& offers : groups) {
      const Count bytes = 2 * (20 + random() % 100);
      offers = {{0, static_cast<double>(bytes) + static_cast<double>(random() % 100) * 1e-5}, {bytes, 0}};
    }
    constexpr Count kBudget = 20'001;
    const Allocation found = Knapsack(groups).solve(kBudget);
    check_total(groups, found, kBudget);
    const double optimum = least_costs(groups, kBudget).back();
    QVERIFY(found.least_possible_cost < found.total.cost);
    QVERIFY(found.least_possible_cost <= optimum && optimum <= found.total.cost + 1e-9);
    QVERIFY(found.total.cost < 1.001 * optimum);
  }
};

QTEST_GUILESS_MAIN(KnapsackTest)
#include "knapsack_test.moc"
