#include "analysis/features/host/own_code.h"

#include <algorithm>

namespace slicescope::host {
namespace {

using Words = std::initializer_list<std::string_view>;

bool beginsWithAny(std::string_view text, Words starts) {
    return std::ranges::any_of(starts, [text](std::string_view start) { return text.starts_with(start); });
}

bool holdsAny(std::string_view text, Words parts) {
    return std::ranges::any_of(
        parts, [text](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

bool isInstalled(std::string_view path) { return holdsAny(path, {"/site-packages/", "/dist-packages/"}); }

Ownership ofPython(std::string_view file) {
    const std::string_view package = packageOf(file);
    if (!isInstalled(file)) {
        // Frameworks generate code. What is typed in, or given with -c, is the user's.
        const bool isGenerated = holdsAny(file, {"/torchinductor_", "/.triton/"}) ||
                                 beginsWithAny(file, {"<frozen ", "<eval_with_key>", "<__array_function__"});
        const bool isLauncher =
            file.ends_with("/bin/" + std::string(fileNameOf(file))) && !file.ends_with(".py");
        return isGenerated || !package.empty()    ? Ownership::Framework
               : isLauncher || file == "<string>" ? Ownership::Package
                                                  : Ownership::Own;
    }
    const Words frameworks{"torch",  "torchvision", "torchaudio", "numpy",      "scipy", "PIL",
                           "cv2",    "jax",         "jaxlib",     "cupy",       "cupyx", "triton",
                           "numba",  "numba_cuda",  "tensorrt",   "tensorflow", "keras", "onnxruntime",
                           "pycuda", "cuda",        "nvidia",     "tqdm"};
    return std::ranges::count(frameworks, package) > 0 ? Ownership::Framework : Ownership::Package;
}

/// Also where it is linked into the program, or inlined from a header.
bool isOfToolchain(std::string_view function, std::string_view file) {
    return beginsWithAny(function,
                         {"std::", "__", "_start", "cub::", "thrust::", "cudart", "libcudart", "cudaLaunch",
                          "cudaMalloc", "cudaFree", "cudaHost", "cudaMem", "cudaStream", "cudaEvent",
                          "cudaDevice", "cudaGraph", "cudaSet", "cudaGet", "nvtx"}) ||
           holdsAny(file,
                    {"/usr/include/", "/include/c++/", "/lib/gcc/", "/cuda_runtime", ".cudafe1.stub."}) ||
           file.starts_with("/usr/local/cuda") || isInstalled(file);
}

Ownership ofNative(std::string_view function, std::string_view module, std::string_view file) {
    const std::string_view name = fileNameOf(module);
    if (isOfToolchain(function, file) || name.empty() ||
        beginsWithAny(name, {"[",
                             "python",
                             "libpython",
                             "ld-",
                             "libc.",
                             "libc-",
                             "libm.",
                             "libm-",
                             "libstdc++",
                             "libgcc",
                             "libgomp",
                             "libpthread",
                             "libffi",
                             "libcud",
                             "libcubl",
                             "libcupti",
                             "libcufft",
                             "libcus",
                             "libcurand",
                             "libnv",
                             "libnccl",
                             "libtorch",
                             "libc10",
                             "libopencv",
                             "libToolsInjection",
                             "libslicescope",
                             "_ctypes"})) {
        return Ownership::Framework;
    }
    if (name.find(".so") == std::string_view::npos) {
        return Ownership::Own;
    }
    if (isInstalled(module) || holdsAny(module, {"/lib-dynload/", "conda", "/envs/"}) ||
        beginsWithAny(module, {"/usr/lib", "/lib", "/usr/local/cuda", "/opt/nvidia", "/opt/ros"})) {
        return Ownership::Framework;
    }
    // Nsight Systems may give only a library's name.
    return name == module && file.empty() ? Ownership::Package : Ownership::Own;
}

}  // namespace

std::string_view packageOf(std::string_view file) {
    std::size_t folder = file.rfind("-packages/");
    folder = folder != std::string_view::npos ? folder : file.rfind("/python3.");
    const std::size_t slash = folder != std::string_view::npos ? file.find('/', folder + 1) : folder;
    const bool isLibrary = isInstalled(file) || holdsAny(file, {"/lib/python3.", "/lib64/python3."});
    const std::string_view rest = isLibrary && slash != std::string_view::npos ? file.substr(slash + 1) : "";
    return rest.substr(0, rest.find_first_of("/."));
}

Ownership ownershipOf(const Catalog& catalog, const Location& location) {
    switch (location.kind) {
        case Location::Kind::Python: return ofPython(catalog.text(location.file));
        case Location::Kind::Native:
            return ofNative(catalog.text(location.function), catalog.text(location.module),
                            catalog.text(location.file));
        default: return Ownership::Framework;
    }
}

}  // namespace slicescope::host
