#include "ir/error.h"

#include "ir/support.h"

namespace weft {
namespace {

constexpr unsigned kLineBits = 22;
constexpr uint32_t kLastLine = (1U << kLineBits) - 1;
constexpr int64_t kLastColumn = 1 << (32 - kLineBits);

bool continuesCharacter(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

// The line around the offset and a caret under it. A generated line can be megabytes long, so only a window shows.
std::string excerpt(std::string_view text, size_t offset) {
  constexpr size_t kReach = 100;
  size_t begin = offset;
  while (begin > 0 && text[begin - 1] != '\n' && offset - begin < kReach) --begin;
  size_t end = offset;
  while (end < text.size() && text[end] != '\n' && text[end] != '\r' && end - offset < kReach) ++end;

  std::string line;
  std::string caret;
  for (size_t at = begin; at < end; ++at) {
    const bool isControl = static_cast<unsigned char>(text[at]) < ' ' && text[at] != '\t';
    line += isControl ? '?' : text[at];
    if (at < offset && !continuesCharacter(text[at])) caret += text[at] == '\t' ? '\t' : ' ';
  }
  return str("\n{}\n{}^", line, caret);
}

}  // namespace

SourceFile::SourceFile(std::string name, std::string text, bool isListing)
    : isListing_(isListing), name_(std::move(name)), text_(std::move(text)) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text_.starts_with(kByteOrderMark)) text_.erase(0, kByteOrderMark.size());
  lineStarts_.push_back(0);
  for (size_t at = text_.find('\n'); at != std::string::npos; at = text_.find('\n', at + 1)) {
    lineStarts_.push_back(static_cast<uint32_t>(at + 1));
  }
}

int SourceFile::lineAt(uint32_t offset) const {
  if (text_.empty()) return static_cast<int>(offset & kLastLine);
  return static_cast<int>(std::upper_bound(lineStarts_.begin(), lineStarts_.end(), offset) - lineStarts_.begin());
}

int SourceFile::columnAt(uint32_t offset) const {
  return static_cast<int>(text_.empty() ? offset >> kLineBits : offset - lineStarts_[lineAt(offset) - 1]) + 1;
}

std::optional<uint32_t> SourceFile::offsetOf(int64_t line, int64_t column) const {
  if (line < 1 || line > (text_.empty() ? kLastLine : std::ssize(lineStarts_))) return std::nullopt;
  if (text_.empty()) return line | (std::clamp<int64_t>(column, 1, kLastColumn) - 1) << kLineBits;
  const int64_t end = line < std::ssize(lineStarts_) ? lineStarts_[line] - 1 : std::ssize(text_);
  return std::min(end, lineStarts_[line - 1] + std::clamp<int64_t>(column, 1, INT32_MAX) - 1);
}

int Location::lineOfText() const {
  return file && file->mentions_.contains(offset) ? file->mentions_.at(offset) : line();
}

const SourceOp* Location::sourceOp() const {
  return file && file->sourceOps_.contains(offset) ? &file->sourceOps_.at(offset) : nullptr;
}

void Location::record(SourceOp op) const {
  if (file) file->sourceOps_[offset] = std::move(op);
}

std::string Location::render(std::string_view severity, std::string_view message) const {
  if (!file) return str("{}: {}", severity, message);
  return str("{}:{}:{}: {}: {}{}", file->name(), line(), file->columnAt(offset), severity, message,
             file->text().empty() ? "" : excerpt(file->text(), offset));
}

Error::Error(std::string message, Location location)
    : std::runtime_error(location.render("error", message)),
      message_(std::move(message)),
      file_(location ? location.file->name() : ""),
      line_(location.line()) {}

}  // namespace weft
