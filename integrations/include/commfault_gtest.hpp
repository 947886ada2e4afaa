/* Makes each test of GoogleTest a scope of commfault's. Include it in any file of the test program.
 */
#ifndef COMMFAULT_GTEST_HPP
#define COMMFAULT_GTEST_HPP

#include <gtest/gtest.h>

#include <string>

#include "commfault.h"

namespace commfault
{

class GoogleTestScopes : public testing::EmptyTestEventListener
{
  public:
    void OnTestStart(const testing::TestInfo &test) override
    {
        commfault_begin((std::string(test.test_suite_name()) + "." + test.name()).c_str());
    }

    void OnTestEnd(const testing::TestInfo & /*test*/) override
    {
        commfault_end();
    }

    /* Only the first call adds one. */
    static bool add() noexcept
    {
        static const bool is_added =
            (testing::UnitTest::GetInstance()->listeners().Append(new GoogleTestScopes), true);
        return is_added;
    }
};

static const bool has_google_test_scopes = GoogleTestScopes::add();

} // namespace commfault

#endif
