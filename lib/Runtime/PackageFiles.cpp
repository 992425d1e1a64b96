//===- PackageFiles.cpp - Reads and writes a package's folder -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Manifest.h"
#include "conv/Runtime/Files.h"

#include <algorithm>

namespace fs = std::filesystem;

namespace mlir::conv::runtime {

constexpr uint64_t maxManifestBytes = 64 << 20;
constexpr uint64_t maxMemberBytes = uint64_t{16} << 30;

static std::string readMember(const fs::path &directory,
                              std::string_view name) {
  fs::path path = directory / name;
  std::error_code error;
  if (fs::is_symlink(path, error) && fs::canonical(path, error).parent_path() !=
                                         fs::canonical(directory, error))
    fail(path, " is a link that leaves the package");
  return readFile(path, maxMemberBytes);
}

/// The largest offset into the constants that a launch takes, or -1.
static int64_t getLastConstantOffset(const Package &package) {
  int64_t last = -1;
  for (const Function &function : package.functions)
    for (const Launch &launch : function.launches)
      for (const Argument &arg : launch.args)
        if (const auto *constant = std::get_if<ConstantArgument>(&arg);
            constant && !constant->isPrepared)
          last = std::max(last, constant->offset);
  return last;
}

Package Package::read(const fs::path &directory) {
  Package package =
      parseManifest(readFile(directory / manifestFile, maxManifestBytes));
  package.code = readMember(directory, package.codeFile);
  if (int64_t last = getLastConstantOffset(package); last >= 0) {
    package.constants = readMember(directory, constantsFile);
    if (last > std::ssize(package.constants))
      fail("a constant's offset is ", last, "; ", constantsFile, " has ",
           package.constants.size(), " bytes");
  }
  return package;
}

static void writeFiles(const Package &package, const fs::path &directory) {
  StagedFile manifest(directory / manifestFile, package.printManifest());
  StagedFile code(directory / package.codeFile, package.code);
  std::optional<StagedFile> constants;
  if (getLastConstantOffset(package) >= 0)
    constants.emplace(directory / constantsFile, package.constants);
  // An old manifest must never describe the new code.
  std::error_code error;
  fs::remove(directory / manifestFile, error);
  code.commit();
  if (constants)
    constants->commit();
  manifest.commit();
}

void Package::write(const fs::path &directory) const {
  std::error_code error;
  if (fs::is_directory(directory, error))
    return writeFiles(*this, directory);
  // A new folder takes its name only when it is whole.
  fs::path name =
      directory.has_filename() ? directory : directory.parent_path();
  fs::path staging = getTemporaryName(name);
  if (fs::create_directories(staging, error); error)
    fail("cannot create ", directory, ": ", error.message());
  try {
    writeFiles(*this, staging);
    if (fs::rename(staging, name, error); error)
      fail("cannot create ", directory, ": ", error.message());
  } catch (const Error &) {
    fs::remove_all(staging, error);
    throw;
  }
}

} // namespace mlir::conv::runtime
