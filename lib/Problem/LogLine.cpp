//===- LogLine.cpp - Picks the command out of a line ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "LogLine.h"

#include "Flags.h"
#include "conv/Runtime/Error.h"

#include <algorithm>
#include <utility>

namespace mlir::conv::driver {

constexpr size_t npos = std::string_view::npos;
constexpr std::string_view blanks = " \t";
/// What stands between the words of a shell line or a Python list.
constexpr std::string_view gaps = " \t,'\"";

static std::string_view skip(std::string_view text,
                             std::string_view characters) {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

static bool isWordCharacter(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 ||
         character == '_';
}

static std::string_view getWord(std::string_view text) {
  return text.substr(0, std::ranges::find_if_not(text, isWordCharacter) -
                            text.begin());
}

/// Not a dash, a rule or an arrow, as a program's own output may have.
static bool startsWithFlag(std::string_view text) {
  std::string_view name = skip(text, "-");
  size_t dashes = text.size() - name.size();
  return dashes >= 1 && dashes <= 2 && !name.empty() && name[0] != ' ' &&
         name[0] != '>';
}

/// Whether `text` is a word and then a flag.
static bool hasFlags(std::string_view text) {
  std::string_view after = text.substr(getWord(text).size());
  std::string_view rest = skip(after, gaps);
  return after.size() < text.size() && rest.size() < after.size() &&
         startsWithFlag(rest);
}

/// Whether a flag stands anywhere in `text`, if only with a typographer's dash.
static bool mentionsFlag(std::string_view text) {
  for (size_t at = text.find(" -"); at != npos; at = text.find(" -", at + 1))
    if (at + 2 < text.size() &&
        std::isalpha(static_cast<unsigned char>(text[at + 2])) != 0)
      return true;
  return text.find(" \u2013") != npos;
}

/// Whether `word` is one of MIOpenDriver's base words for other operators.
static bool isOtherOperator(std::string_view word) {
  static const std::vector<std::string> stems = splitWords(
      "ACTIV ADAM ADDLAYERNORM AMPADAM ARGMAX BNORM CAT CTC DROPOUT GEMM "
      "GETITEM GLU GROUPNORM KTHVALUE LAYERNORM LRN MULTIMARGINLOSS POOL PRELU "
      "REDUCE RNN ROPE SOFTMA SUM T5LAYERNORM TENSOROP TRANSFORMERSADAMW");
  std::string upper = toUpper(word);
  return std::ranges::any_of(
      stems, [&](const auto &stem) { return upper.starts_with(stem); });
}

/// MIOpen ends a convolution with "-t 1" and a few numbers, and whatever else
/// follows was printed by another thread or process.
static std::string_view getLoggedPart(std::string_view command) {
  constexpr std::string_view last = " -t 1";
  size_t end = command.find(last);
  if (end == npos)
    return command;
  end += last.size();
  // A progress bar's first digits may follow without a space.
  for (std::string_view math : {" -M 0", " -M 1", " -M -1"})
    if (command.substr(end).starts_with(math))
      end += math.size();
  if (command.substr(end).starts_with(" -S "))
    end = std::min(command.find_first_not_of("-0123456789", end + 4),
                   command.size());
  // A user may have added flags, or a solver's name.
  bool isEdited = startsWithFlag(skip(command.substr(end), blanks)) ||
                  command[end - 1] == ' ';
  return isEdited ? command : command.substr(0, end);
}

/// Whether the rest of a line, which starts with `before`, is a remark. A
/// progress bar may have the same sign.
static bool isRemark(std::string_view before) {
  return before.find(" #") != npos && before.find("LogCmd") == npos;
}

/// What follows each name of the program, if any command does.
static std::optional<LogLine> classifyCalls(std::string_view line) {
  std::optional<LogLine> result;
  size_t previous = 0;
  for (size_t at = line.find(programName); at != npos;
       previous = std::exchange(at, line.find(programName, at + 1))) {
    std::string_view before = line.substr(previous, at - previous);
    if (result && isRemark(before))
      break;
    std::string_view rest = line.substr(at + programName.size());
    if (rest.starts_with(".exe"))
      rest.remove_prefix(4);
    rest = skip(skip(rest, ":"), gaps);
    std::string_view word = getWord(rest);
    std::string_view after = rest.substr(word.size());
    bool isConvolution =
        isBaseWord(word) && (hasFlags(rest) || skip(after, gaps).empty() ||
                             mentionsFlag(after.substr(0, 80)));
    if (!isConvolution && !hasFlags(rest))
      continue;
    if (!result)
      result.emplace();
    if (!result->calls.empty()) {
      std::string_view &last = result->calls.back().command;
      last = last.substr(0, &line[at] - last.data());
    }
    bool isLogged = before.find("LogCmd") != npos ||
                    before.find("miopenConvolution") != npos;
    // MIOpen logs only real operators, but a typed word may be a slip.
    if (isConvolution && isLogged)
      result->calls.push_back({Origin::Log, getLoggedPart(rest)});
    else if (isConvolution || (isLogged ? toUpper(word).starts_with("CONV")
                                        : !isOtherOperator(word)))
      result->calls.push_back({Origin::List, rest});
  }
  return result;
}

bool Call::isUnfinished() const {
  constexpr auto lateFlags =
      std::to_array({" -F ", " -t ", " -J ", " --forw ", " --time "});
  return origin == Origin::Log &&
         std::ranges::none_of(lateFlags, [&](const char *flag) {
           return command.find(flag) != npos;
         });
}

LogLine classify(std::string_view line) {
  line = skip(line, blanks);
  // A progress bar may also start with a run of this sign.
  if (line.starts_with('#') && line.find("LogCmd") == npos)
    return {};
  if (std::optional<LogLine> called = classifyCalls(line))
    return std::move(*called);
  std::string_view bare = skip(line, gaps);
  if (bare.empty())
    return {};
  if (isBaseWord(bare.substr(0, bare.find_last_not_of(gaps) + 1)))
    return {{{Origin::List, bare}}};
  // A command after a prefix: the word before the first flag.
  for (size_t dash = line.find('-'); dash != npos;
       dash = line.find('-', dash + 1)) {
    if (dash == 0 || gaps.find(line[dash - 1]) == npos)
      continue;
    size_t start = line.find_last_not_of(gaps, dash - 1) + 1;
    while (start > 0 && isWordCharacter(line[start - 1]))
      --start;
    std::string_view rest = line.substr(start);
    if (!hasFlags(rest))
      continue;
    if (isBaseWord(getWord(rest)))
      return {{{Origin::List, rest}}};
    if (isOtherOperator(getWord(rest)))
      return {};
  }
  return {.calls = {}, .isNoise = true};
}

bool isOnlyFlags(std::string_view line) {
  if (!skip(line, blanks).starts_with('-'))
    return false;
  try {
    checkFlags(splitWords(line));
    return true;
  } catch (const runtime::Error &) {
    return false;
  }
}

static bool isRedirection(std::string_view text) {
  return text.starts_with('>') || text.starts_with("1>") ||
         text.starts_with("2>");
}

/// Takes redirections, such as "2>&1" and "> log", off the start of `text`.
/// Only flags may follow them.
static std::string_view skipRedirections(std::string_view text) {
  if (!isRedirection(text))
    return text;
  while (isRedirection(text)) {
    text = skip(text.substr(text.find('>')), "> \t");
    text = skip(text.substr(std::min(text.find_first_of(" \t;|"), text.size())),
                blanks);
  }
  return text.starts_with('-') ? text : "";
}

std::vector<std::string> splitCommand(std::string_view command) {
  std::vector<std::string> words = {std::string(getWord(command))};
  command.remove_prefix(words.front().size());
  if (command.starts_with('\'') || command.starts_with('"'))
    command.remove_prefix(1);
  constexpr std::string_view closers = "|;&#])`";
  while (!(command = skipRedirections(skip(command, " \t,"))).empty() &&
         closers.find(command.front()) == npos) {
    // Where a flag is due, a progress bar ends the command.
    if (words.size() % 2 == 1 && !command.starts_with('-') &&
        command.find("%|") != npos && !mentionsFlag(command))
      break;
    if (char quote = command.front(); quote == '\'' || quote == '"') {
      size_t end = command.find(quote, 1);
      if (end == npos)
        break;
      words.emplace_back(command.substr(1, end - 1));
      command.remove_prefix(end + 1);
      continue;
    }
    // "-&" is a flag.
    size_t start = command.starts_with("-\\") ? 3
                   : command.starts_with('-') ? 2
                                              : 1;
    std::string_view word =
        command.substr(0, command.find_first_of(" \t,'\"|;&])`", start));
    command.remove_prefix(word.size());
    bool closesQuote = command.starts_with('\'') || command.starts_with('"');
    // A log that is stored as JSON keeps its line ends as escapes.
    while (closesQuote && (word.ends_with("\\n") || word.ends_with("\\r")))
      word.remove_suffix(2);
    bool isEscapedFlag = word.size() == 3 && word.starts_with("-\\");
    words.push_back(isEscapedFlag ? std::string{'-', word[2]}
                                  : std::string(word));
    if (closesQuote)
      break;
  }
  return words;
}

} // namespace mlir::conv::driver
