#include "collector/sources/stacks/unwinder.h"

#include <elfutils/libdwfl.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

namespace slicescope {
namespace {

constexpr std::size_t kDeepestNative = 256;
/// Above these bits, Arm signs a return address.
constexpr std::uint64_t kUserAddressBits = (std::uint64_t{1} << 48U) - 1;

/// The registers that a walk starts from.
struct Start {
    std::uint64_t pc = 0;
    std::uint64_t sp = 0;
    std::optional<std::uint64_t> fp;
};

std::optional<std::uint64_t> wordOf(const StackCopy& stack, std::uint64_t address) {
    std::uint64_t word = 0;
    if (stack.memory.size() < sizeof word || address - stack.sp > stack.memory.size() - sizeof word) {
        return std::nullopt;
    }
    std::memcpy(&word, &stack.memory[address - stack.sp], sizeof word);
    return word;
}

}  // namespace

/// libdwfl's view of the process. Files are added as walks reach them.
class Unwinder::Session {
public:
    explicit Session(CodeFiles& files) : files_(files) {}

    /// Nothing if a library has taken the place of one that it knows, which takes a new session.
    std::optional<Unwound> walk(const StackCopy& stack, Start start, const CodeMap& code,
                                const IsLast& isLast) {
        Walk walk{stack, start, code, isLast};
        walk_ = &walk;
        if (code.at(start.pc) != nullptr && report(*code.at(start.pc))) {
            const bool hasEnded = dwfl_getthread_frames(dwfl_.get(), 1, onFrame, this) == 0;
            walk.result.isWhole |= hasEnded && !walk.wasCutOff;
        } else if (code.at(start.pc) != nullptr) {
            walk.result.addresses = {start.pc};
        }
        walk_ = nullptr;
        return isStale_ ? std::nullopt : std::optional(std::move(walk.result));
    }

    /// Whether it lies in a thread's first function, whose table says that it has no return address.
    bool isOutermost(std::uint64_t address) const {
        Dwfl_Module* const module = dwfl_addrmodule(dwfl_.get(), address);
        if (module == nullptr) {
            return false;
        }
        Dwarf_Addr bias = 0;
        Dwarf_CFI* const table = dwfl_module_eh_cfi(module, &bias);
        Dwarf_Frame* found = nullptr;
        if (table == nullptr || dwarf_cfi_addrframe(table, address - bias, &found) != 0) {
            // On Arm, older glibcs give `_start` no table.
            constexpr std::uint64_t kLongestStart = 128;
            GElf_Ehdr header;
            return gelf_getehdr(dwfl_module_getelf(module, &bias), &header) != nullptr &&
                   address - bias - header.e_entry < kLongestStart;
        }
        const std::unique_ptr<Dwarf_Frame, void (*)(void*)> frame(found, std::free);
        std::array<Dwarf_Op, 3> room{};
        Dwarf_Op* rule = nullptr;
        std::size_t steps = 0;
        const int returnAddress = dwarf_frame_info(found, nullptr, nullptr, nullptr);
        return dwarf_frame_register(found, returnAddress, room.data(), &rule, &steps) == 0 && steps == 0 &&
               rule != nullptr;
    }

private:
    struct Walk {
        const StackCopy& stack;
        Start start;
        const CodeMap& code;
        const IsLast& isLast;
        Unwound result;
        /// libdwfl takes a return address that it cannot read for the end of the stack.
        bool wasCutOff = false;
    };

    /// Returns whether its frames can be unwound.
    bool report(const Mapping& mapping) {
        if (const auto known = reported_.find(mapping.start); known != reported_.end()) {
            isStale_ |= known->second.first != mapping;
            return known->second.second != nullptr && !isStale_;
        }
        ElfFile* const file = files_.fileOf(walk_->code, mapping);
        const bool isAdded = file != nullptr && add(*file, mapping);
        reported_[mapping.start] = {mapping, isAdded ? file : nullptr};
        return isAdded;
    }

    bool add(ElfFile& file, const Mapping& mapping) {
        const std::uint64_t start = file.biasOf(mapping) + file.extent().start;
        const auto next = extents_.upper_bound(start);
        if (next != extents_.end() && next->second.first < start + file.extent().size) {
            isStale_ |= next->second != std::pair(start, &file);
            return !isStale_;
        }
        extents_[start + file.extent().size] = {start, &file};
        dwfl_report_begin_add(dwfl_.get());
        Dwfl_Module* const module =
            dwfl_report_module(dwfl_.get(), mapping.path.c_str(), start, start + file.extent().size);
        dwfl_report_end(dwfl_.get(), nullptr, nullptr);
        void** data = nullptr;
        if (dwfl_module_info(module, &data, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) ==
            nullptr) {
            return false;
        }
        *data = file.elfForUnwinding();
        isAttached_ = isAttached_ || dwfl_attach_state(dwfl_.get(), file.elf(), 1, &kThread, this);
        return isAttached_;
    }

    static int onFrame(Dwfl_Frame* frame, void* self) {
        Session& session = *static_cast<Session*>(self);
        Walk& walk = *session.walk_;
        Dwarf_Addr address = 0;
        if (!dwfl_frame_pc(frame, &address, nullptr)) {
            return DWARF_CB_ABORT;
        }
        address -= walk.result.addresses.empty() ? 0 : 1;
        const Mapping* const mapping = walk.code.at(address);
        if (mapping == nullptr) {
            return DWARF_CB_ABORT;
        }
        walk.result.addresses.push_back(address);
        walk.result.isWhole = walk.isLast(address);
        walk.wasCutOff = false;
        const bool goesOn =
            !walk.result.isWhole && walk.result.addresses.size() < kDeepestNative && session.report(*mapping);
        if (!goesOn) {
            return DWARF_CB_ABORT;
        }
        ElfFile& file = *session.reported_.at(mapping->start).second;
        // A signal's frame was interrupted at the next address, rather than calling from this one.
        file.loadUnwindingAt(address - file.biasOf(*mapping));
        file.loadUnwindingAt(address - file.biasOf(*mapping) + 1);
        return DWARF_CB_OK;
    }

    static bool readWord(Dwfl* /*dwfl*/, Dwarf_Addr address, Dwarf_Word* word, void* self) {
        Walk& walk = *static_cast<Session*>(self)->walk_;
        const std::optional<std::uint64_t> read = wordOf(walk.stack, address);
        walk.wasCutOff |= !read;
        walk.result.highestRead = std::max(walk.result.highestRead, read ? address : 0);
        *word = read.value_or(0) & kUserAddressBits;
        return read.has_value();
    }

    static bool setRegisters(Dwfl_Thread* thread, void* self) {
        const Walk& walk = *static_cast<Session*>(self)->walk_;
        for (int number = 0; const std::uint64_t value : walk.stack.registers) {
            const Dwarf_Word plain = value & kUserAddressBits;
            dwfl_thread_state_registers(thread, number++, 1, &plain);
        }
        if (walk.start.fp) {
            dwfl_thread_state_registers(thread, kFramePointer, 1, &*walk.start.fp);
        }
        dwfl_thread_state_register_pc(thread, walk.start.pc);
        return dwfl_thread_state_registers(thread, kStackPointer, 1, &walk.start.sp);
    }

    static constexpr Dwfl_Thread_Callbacks kThread{.next_thread = [](Dwfl*, void*, void**) { return 0; },
                                                   .get_thread =
                                                       [](Dwfl*, pid_t, void* self, void** forThread) {
                                                           *forThread = self;
                                                           return true;
                                                       },
                                                   .memory_read = readWord,
                                                   .set_initial_registers = setRegisters};
    /// It looks for no other file, and so never on the network.
    static constexpr Dwfl_Callbacks kFiles{
        .find_elf =
            [](Dwfl_Module*, void** data, const char*, Dwarf_Addr, char**, Elf** elf) {
                *elf = elf_begin(-1, ELF_C_READ, static_cast<Elf*>(*data));
                return -1;
            },
        .find_debuginfo = [](Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*,
                             GElf_Word, char**) { return -1; }};

    CodeFiles& files_;
    std::unique_ptr<Dwfl, void (*)(Dwfl*)> dwfl_{dwfl_begin(&kFiles), dwfl_end};
    /// By its start: each mapping that was met, and its file if it can be unwound.
    std::map<std::uint64_t, std::pair<Mapping, ElfFile*>> reported_;
    /// By its end: where each file starts.
    std::map<std::uint64_t, std::pair<std::uint64_t, ElfFile*>> extents_;
    Walk* walk_ = nullptr;
    bool isAttached_ = false;
    bool isStale_ = false;
};

Unwinder::Unwinder(CodeFiles& files) : files_(files), session_(std::make_unique<Session>(files)) {}
Unwinder::~Unwinder() = default;

Unwound Unwinder::unwind(const StackCopy& stack, const CodeMap& code, const IsLast& isLast) {
    const auto walk = [&](Start start) {
        std::optional<Unwound> unwound = session_->walk(stack, start, code, isLast);
        if (!unwound) {
            session_ = std::make_unique<Session>(files_);
            unwound = session_->walk(stack, start, code, isLast);
        }
        Unwound found = unwound.value_or(Unwound{});
        if (found.addresses.empty() || isLast(found.addresses.back())) {
            return found;
        }
        // With a register missing, the first step can fail as if there were no caller. So can any step from a
        // wrong guess, and on Arm any at all, as libdwfl then tries the frame pointer.
        const bool mayHaveFailed = stack.registers.empty() && (start.fp || kFramePointer == 29);
        found.isWhole = found.addresses.size() > 1 &&
                        ((found.isWhole && !mayHaveFailed) || session_->isOutermost(found.addresses.back()));
        return found;
    };
    Unwound plain = walk({stack.pc, stack.sp});
    if (plain.isWhole || !stack.registers.empty()) {
        return plain;
    }
    // A sleeping thread's frame pointer is unknown. It points to a saved one and a return address, so each
    // such pair is tried until one leads all the way. Those within the frames found so far are stale.
    int tries = 16;
    for (std::uint64_t slot = std::max(stack.sp, plain.highestRead); tries > 0 && wordOf(stack, slot + 8);
         slot += 8) {
        const std::uint64_t saved = wordOf(stack, slot).value_or(0);
        const std::uint64_t caller = wordOf(stack, slot + 8).value_or(0) & kUserAddressBits;
        if (slot % 16 != 0 || code.at(caller) == nullptr) {
            continue;
        }
        --tries;
        Unwound guessed = walk({stack.pc, stack.sp, slot});
        // Nor is Arm's link register known, so the walk may have to start from the frame that the pair names.
        if (!guessed.isWhole && kFramePointer == 29 && plain.addresses.size() == 1 && saved > slot) {
            guessed = walk({caller - 1, saved, saved});
            guessed.addresses.insert(guessed.addresses.begin(), stack.pc);
        }
        if (guessed.isWhole) {
            return guessed;
        }
    }
    return plain;
}

}  // namespace slicescope
