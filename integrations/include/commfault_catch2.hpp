/* Makes each test case of Catch2 a scope of commfault's. Include it in one file of the test
 * program, after Catch2's own header. With Catch2 2, that is the file with CATCH_CONFIG_MAIN or
 * CATCH_CONFIG_RUNNER. */
#ifndef COMMFAULT_CATCH2_HPP
#define COMMFAULT_CATCH2_HPP

#include "commfault.h"

#if __has_include(<catch2/reporters/catch_reporter_event_listener.hpp>)
#include <catch2/catch_test_case_info.hpp>
#include <catch2/reporters/catch_reporter_event_listener.hpp>
#include <catch2/reporters/catch_reporter_registrars.hpp>
using CommfaultListenerBase = Catch::EventListenerBase;
#else
using CommfaultListenerBase = Catch::TestEventListenerBase;
#endif

struct CommfaultScopes : CommfaultListenerBase {
    using CommfaultListenerBase::CommfaultListenerBase;

    void testCaseStarting(const Catch::TestCaseInfo &test) override
    {
        CommfaultListenerBase::testCaseStarting(test);
        commfault_begin(test.name.c_str());
    }

    void testCaseEnded(const Catch::TestCaseStats &result) override
    {
        commfault_end();
        CommfaultListenerBase::testCaseEnded(result);
    }
};

CATCH_REGISTER_LISTENER(CommfaultScopes)

#endif
