#pragma once

#include <shoal/error.hpp>

#include <catch2/catch_test_macros.hpp>

#include <functional>

namespace shoal::test {

// Checks that the action throws an Error with this code, whose message holds `text`.
void check_fails(Errc code, const std::string& text, const std::function<void()>& action);

// Waits for a condition. False if it does not come about within a time far beyond any that it should take.
bool eventually(const std::function<bool()>& condition);

}  // namespace shoal::test

#define CHECK_FAILS(code, text, ...)                                                 \
  do {                                                                               \
    INFO("line " << __LINE__ << ": " #__VA_ARGS__);                                  \
    shoal::test::check_fails(shoal::Errc::code, text, [&] { (void)(__VA_ARGS__); }); \
  } while (false)
