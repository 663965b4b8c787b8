#include "collector/store/catalog_writer.h"

namespace slicescope {
namespace {

std::optional<std::int64_t> nullIfNone(std::uint32_t id) {
    return id == kNone ? std::nullopt : std::optional<std::int64_t>(id);
}

sqlite::Statement rewrite(const sqlite::Database& database, const std::string& table,
                          const std::string& values) {
    database.execute("DELETE FROM " + table);
    return {database, "INSERT INTO " + table + " VALUES " + values};
}

void writeDescriptions(const sqlite::Database& database, const Catalog& catalog) {
    auto gpus = rewrite(database, "gpus", "(?,?,?,?,?,?,?,?,?,?,?,?,?,?)");
    for (std::int64_t id = 0; const Gpu& gpu : catalog.gpus()) {
        gpus.runWith(id++, gpu.uuid, gpu.name, gpu.integrated, gpu.computeMajor, gpu.computeMinor,
                     gpu.smCount, gpu.maxWarpsPerSm, gpu.maxBlocksPerSm, gpu.registersPerSm,
                     gpu.sharedBytesPerSm, gpu.copyEngines, gpu.memoryBytes, gpu.concurrentManagedAccess);
    }
    auto processes = rewrite(database, "processes", "(?,?,?,?)");
    for (std::int64_t id = 0; const Process& process : catalog.processes()) {
        processes.runWith(id++, process.pid, process.name, process.command);
    }
    auto threads = rewrite(database, "threads", "(?,?,?,?)");
    for (std::int64_t id = 0; const Thread& thread : catalog.threads()) {
        threads.runWith(id++, thread.process, thread.tid, thread.name);
    }
    auto contexts = rewrite(database, "contexts", "(?,?,?,?,?)");
    for (std::int64_t id = 0; const Context& context : catalog.contexts()) {
        contexts.runWith(id++, context.process, context.number, nullIfNone(context.gpu),
                         static_cast<int>(context.scheduling));
    }
    auto streams = rewrite(database, "streams", "(?,?,?,?,?)");
    for (std::int64_t id = 0; const Stream& stream : catalog.streams()) {
        streams.runWith(id++, stream.context, stream.number, static_cast<int>(stream.kind), stream.priority);
    }
    auto counters = rewrite(database, "counters", "(?,?,?,?,?,?,?)");
    for (std::int64_t id = 0; const Counter& counter : catalog.counters()) {
        counters.runWith(id++, static_cast<int>(counter.quantity), counter.name, counter.source,
                         counter.whyUnavailable, nullIfNone(counter.gpu), nullIfNone(counter.process));
    }
    auto layers = rewrite(database, "layers", "(?,?,?,?,?,?)");
    for (const Layer& layer : catalog.layers()) {
        layers.runWith(layer.process, layer.name, layer.runs, layer.total, layer.median, layer.onDla);
    }
}

void writeCircumstances(const sqlite::Database& database, const Catalog& catalog) {
    auto facts = rewrite(database, "facts", "(?,?,?)");
    for (const auto& [subject, value] : catalog.allFacts()) {
        facts.runWith(nullIfNone(subject.first), subject.second, value);
    }
    auto problems = rewrite(database, "problems", "(?,?,?)");
    for (const Problem& problem : catalog.problems()) {
        problems.runWith(problem.kind, problem.count, problem.message);
    }
    sqlite::Statement(database, "UPDATE trace SET complete = ?").runWith(catalog.complete() ? 1 : 0);
}

}  // namespace

void CatalogWriter::write(const sqlite::Database& database, const Catalog& catalog) {
    appendInterned(database, catalog);
    if (revision_ != catalog.revision()) {
        writeDescriptions(database, catalog);
        writeCircumstances(database, catalog);
        revision_ = catalog.revision();
    }
}

void CatalogWriter::appendInterned(const sqlite::Database& database, const Catalog& catalog) {
    sqlite::Statement strings(database, "INSERT INTO strings VALUES (?,?)");
    for (; strings_ < catalog.strings().size(); ++strings_) {
        strings.runWith(strings_, catalog.strings()[strings_]);
    }
    sqlite::Statement locations(database, "INSERT INTO locations VALUES (?,?,?,?,?,?)");
    for (; locations_ < catalog.stacks().locations().size(); ++locations_) {
        const Location& at = catalog.stacks().locations()[locations_];
        locations.runWith(locations_, at.function, at.module, at.file, at.line, static_cast<int>(at.kind));
    }
    sqlite::Statement stacks(database, "INSERT INTO stacks VALUES (?,?,?)");
    for (; stacks_ < catalog.stacks().all().size(); ++stacks_) {
        const Stack& stack = catalog.stacks().all()[stacks_];
        stacks.runWith(stacks_, stack.caller, stack.location);
    }
    sqlite::Statement functions(database, "INSERT INTO functions VALUES (?,?,?)");
    for (; functions_ < catalog.functions().size(); ++functions_) {
        functions.runWith(functions_, catalog.functions()[functions_],
                          catalog.stackOf(FunctionId(functions_)));
    }
    sqlite::Statement launches(database, "INSERT INTO launches VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?)");
    for (; launches_ < catalog.launches().size(); ++launches_) {
        const Launch& launch = catalog.launches()[launches_];
        launches.runWith(launches_, launch.name, launch.symbol, launch.grid[0], launch.grid[1],
                         launch.grid[2], launch.block[0], launch.block[1], launch.block[2],
                         launch.registersPerThread, launch.staticSharedBytes, launch.dynamicSharedBytes,
                         launch.graphNode);
    }
}

}  // namespace slicescope
