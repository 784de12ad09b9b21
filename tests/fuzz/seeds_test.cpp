// The seeds include every input that has found a fault.
#include <filesystem>
#include <fstream>

#include <gtest/gtest.h>

#include "targets.hpp"

namespace semel::fuzz {
namespace {

void run_seeds(const char* target, void (*check)(std::string_view)) {
  int seeds = 0;
  for (const auto& seed : std::filesystem::directory_iterator(std::filesystem::path(SEMEL_FUZZ_SEEDS) / target)) {
    std::ifstream file(seed.path(), std::ios::binary);
    EXPECT_NO_THROW(check(std::string(std::istreambuf_iterator(file), {}))) << seed.path();
    ++seeds;
  }
  EXPECT_GT(seeds, 0);
}

TEST(FuzzSeeds, Http) { run_seeds("http", check_http); }
TEST(FuzzSeeds, Keys) { run_seeds("keys", check_keys); }
TEST(FuzzSeeds, Fingerprints) { run_seeds("fingerprints", check_fingerprints); }
TEST(FuzzSeeds, Rows) { run_seeds("rows", check_rows); }
TEST(FuzzSeeds, Settings) { run_seeds("settings", check_settings); }

}  // namespace
}  // namespace semel::fuzz
