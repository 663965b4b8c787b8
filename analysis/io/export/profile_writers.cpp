#include <protozero/pbf_writer.hpp>
#include <zlib.h>

#include "analysis/features/host/profile.h"
#include "analysis/features/host/thread_history.h"
#include "analysis/io/export/exporters.h"
#include "collector/base/error.h"

namespace slicescope {
namespace {

using host::Charge;
using protozero::pbf_writer;

std::string gzipped(std::string plain) {
    constexpr int kGzipWindow = 16 + MAX_WBITS;
    z_stream stream{};
    deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, kGzipWindow, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY);
    std::string packed(deflateBound(&stream, plain.size()), 0);
    stream.next_in = reinterpret_cast<Bytef*>(plain.data());
    stream.avail_in = static_cast<uInt>(plain.size());
    stream.next_out = reinterpret_cast<Bytef*>(packed.data());
    stream.avail_out = static_cast<uInt>(packed.size());
    deflate(&stream, Z_FINISH);
    packed.resize(stream.total_out);
    deflateEnd(&stream);
    return packed;
}

/// A message of pprof's profile.proto. Fields may come in any order, and ids count from 1.
class PprofEncoder {
public:
    explicit PprofEncoder(const Scope& scope) : trace_(scope.trace), index_(host::stackIndexOf(scope)) {
        stringOf("");
    }

    void addTypes(Weight shown) {
        enum : protozero::pbf_tag_type { SampleType = 1, DefaultType = 14, Type = 1, Unit = 2 };
        for (const char* name : kNames<Weight>) {
            const std::int64_t type = stringOf(name);
            const std::int64_t unit = stringOf("nanoseconds");
            pbf_writer message(profile_, SampleType);
            message.add_int64(Type, type);
            message.add_int64(Unit, unit);
        }
        profile_.add_int64(DefaultType, stringOf(std::string(nameOf(shown))));
    }

    void add(const Charge& charge, Weight weight) {
        enum : protozero::pbf_tag_type {
            Sample = 2,
            Locations = 1,
            Values = 2,
            Label = 3,
            Key = 1,
            Text = 2
        };
        const StackTable& stacks = trace_.catalog().stacks();
        std::vector<std::uint64_t> locations;
        for (const StackId frame : host::framesIn(stacks, charge.origin)) {
            const Location& at = stacks.leafOf(frame);
            locations.push_back(locationOf(
                index_.nameOf(at), trace_.printableText(at.file != 0 ? at.file : at.module), at.line));
        }
        if (!charge.outcome.empty()) {
            locations.push_back(locationOf(charge.outcome, "", 0));
        }
        std::array<std::int64_t, kNames<Weight>.size()> values{};
        values.at(static_cast<std::size_t>(weight)) = charge.time;
        std::vector labels{std::pair(stringOf("process"), stringOf(trace_.processLabel(charge.process)))};
        if (charge.thread != kNone) {
            labels.emplace_back(stringOf("thread"),
                                stringOf(host::threadLabel(trace_.catalog(), charge.thread)));
        }
        pbf_writer sample(profile_, Sample);
        sample.add_packed_uint64(Locations, locations.rbegin(), locations.rend());
        sample.add_packed_int64(Values, values.begin(), values.end());
        for (const auto& [key, text] : labels) {
            pbf_writer label(sample, Label);
            label.add_int64(Key, key);
            label.add_int64(Text, text);
        }
    }

    std::string finish() && { return gzipped(std::move(bytes_)); }

private:
    std::int64_t stringOf(const std::string& text) {
        constexpr protozero::pbf_tag_type kStrings = 6;
        const auto [entry, isNew] = strings_.try_emplace(text, strings_.size());
        if (isNew) {
            profile_.add_string(kStrings, text);
        }
        return entry->second;
    }

    std::uint64_t functionOf(std::int64_t name, std::int64_t file) {
        enum : protozero::pbf_tag_type { Function = 5, Id = 1, Name = 2, File = 4 };
        const auto [entry, isNew] = functions_.try_emplace({name, file}, functions_.size() + 1);
        if (isNew) {
            pbf_writer function(profile_, Function);
            function.add_uint64(Id, entry->second);
            function.add_int64(Name, name);
            function.add_int64(File, file);
        }
        return entry->second;
    }

    std::uint64_t locationOf(const std::string& name, const std::string& file, int line) {
        enum : protozero::pbf_tag_type { Place = 4, Id = 1, Lines = 4, Function = 1, Number = 2 };
        const std::int64_t nameId = stringOf(name);
        const std::uint64_t function = functionOf(nameId, stringOf(file));
        const auto [entry, isNew] = locations_.try_emplace({function, line}, locations_.size() + 1);
        if (isNew) {
            pbf_writer location(profile_, Place);
            location.add_uint64(Id, entry->second);
            pbf_writer only(location, Lines);
            only.add_uint64(Function, function);
            only.add_int64(Number, line);
        }
        return entry->second;
    }

    const Trace& trace_;
    const host::StackIndex& index_;
    std::string bytes_;
    pbf_writer profile_{bytes_};
    std::unordered_map<std::string, std::int64_t> strings_;
    std::map<std::pair<std::int64_t, std::int64_t>, std::uint64_t> functions_;
    std::map<std::pair<std::uint64_t, int>, std::uint64_t> locations_;
};

[[noreturn]] void failEmpty(Weight weight) {
    throw Error("there is no profile to write. " + host::whyNoProfile(weight));
}

}  // namespace

void writePprof(const Scope& scope, std::optional<Weight> shown, const WriteBytes& write) {
    PprofEncoder encoder(scope);
    std::optional<Weight> first;
    for (const Weight weight : {Weight::Cpu, Weight::Gpu, Weight::Idle}) {
        for (const Charge& charge : host::profileOf(scope, weight)) {
            encoder.add(charge, weight);
            first = first ? first : weight;
        }
    }
    if (!first) {
        failEmpty(Weight::Cpu);
    }
    encoder.addTypes(shown.value_or(*first));
    write(std::move(encoder).finish());
}

void writeFolded(const Scope& scope, Weight weight, const WriteBytes& write) {
    const FlameGraph graph = host::flameGraphOf(scope, weight, true);
    if (graph.boxes.empty()) {
        failEmpty(weight);
    }
    std::vector<Nanos> own;
    std::vector<std::size_t> path;
    for (const FlameGraph::Box& box : graph.boxes) {
        path.resize(box.depth);
        if (!path.empty()) {
            own[path.back()] -= box.time;
        }
        path.push_back(own.size());
        own.push_back(box.time);
    }
    std::vector<std::size_t> ends;
    std::string line;
    std::string text;
    for (std::size_t index = 0; const FlameGraph::Box& box : graph.boxes) {
        ends.resize(box.depth);
        line.resize(ends.empty() ? 0 : ends.back());
        line += ends.empty() ? "" : ";";
        // The format has no way to quote its separator.
        std::ranges::replace_copy(box.name, std::back_inserter(line), ';', ',');
        ends.push_back(line.size());
        if (const Nanos time = own[index++]; time > 0) {
            text.append(line).append(" ").append(std::to_string(time)).append("\n");
        }
    }
    write(text);
}

}  // namespace slicescope
