#include "app/cli/watch/metrics_server.h"

#include <fcntl.h>
#include <microhttpd.h>
#include <netdb.h>

#include <array>
#include <charconv>

#include "collector/base/blocked_signals.h"
#include "collector/base/open_file.h"
#include "collector/base/system_error.h"

namespace slicescope {
namespace {

struct Endpoint {
    std::string host;
    std::string port;
};

Endpoint endpointOf(const std::string& where) {
    const std::size_t colon = where.rfind(':');
    Endpoint endpoint{colon == std::string::npos ? "" : where.substr(0, colon), where.substr(colon + 1)};
    const char* const end = endpoint.port.data() + endpoint.port.size();
    if (std::uint16_t port = 0;
        std::from_chars(endpoint.port.data(), end, port) != std::from_chars_result{end}) {
        throw Error("--listen " + where + " does not end in a port. Give one such as 9464, or 0.0.0.0:9464.");
    }
    if (endpoint.host.starts_with('[') && endpoint.host.ends_with(']')) {
        endpoint.host = endpoint.host.substr(1, endpoint.host.size() - 2);
    }
    endpoint.host = endpoint.host.empty() ? "127.0.0.1" : endpoint.host;
    return endpoint;
}

OpenFile listenOn(const std::string& where) {
    const Endpoint endpoint = endpointOf(where);
    const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (const int failure = getaddrinfo(endpoint.host.c_str(), endpoint.port.c_str(), &hints, &found);
        failure != 0) {
        throw Error("cannot listen on " + where + ": " + gai_strerror(failure) +
                    ". Give an address of this machine.");
    }
    const std::unique_ptr<addrinfo, void (*)(addrinfo*)> address(found, freeaddrinfo);
    OpenFile listener(socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    const int isOn = 1;
    if (!listener || setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &isOn, sizeof isOn) != 0 ||
        bind(listener.get(), address->ai_addr, address->ai_addrlen) != 0 ||
        listen(listener.get(), SOMAXCONN) != 0) {
        throw SystemError("cannot listen on " + where, "Choose another port or address with --listen.");
    }
    return listener;
}

std::string urlOf(const OpenFile& listener) {
    sockaddr_storage address{};
    socklen_t length = sizeof address;
    std::array<char, NI_MAXHOST> host{};
    std::array<char, NI_MAXSERV> port{};
    getsockname(listener.get(), reinterpret_cast<sockaddr*>(&address), &length);
    getnameinfo(reinterpret_cast<sockaddr*>(&address), length, host.data(), host.size(), port.data(),
                port.size(), NI_NUMERICHOST | NI_NUMERICSERV);
    const std::string name =
        address.ss_family == AF_INET6 ? "[" + std::string(host.data()) + "]" : host.data();
    return "http://" + name + ":" + port.data() + "/metrics";
}

MHD_Result answer(void* server, MHD_Connection* connection, const char* path, const char* method,
                  const char* /*version*/, const char* /*body*/, std::size_t* /*bodyBytes*/,
                  void** /*state*/) {
    const bool isRead = method == std::string_view("GET") || method == std::string_view("HEAD");
    const bool isFound = isRead && path == std::string_view("/metrics");
    std::string text = isFound ? static_cast<MetricsServer*>(server)->latest() : "Get /metrics.\n";
    MHD_Response* const response =
        MHD_create_response_from_buffer(text.size(), text.data(), MHD_RESPMEM_MUST_COPY);
    if (response == nullptr) {
        return MHD_NO;
    }
    MHD_add_response_header(response, "Content-Type", "text/plain; version=0.0.4; charset=utf-8");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    const MHD_Result result =
        MHD_queue_response(connection, isFound ? MHD_HTTP_OK : MHD_HTTP_NOT_FOUND, response);
    MHD_destroy_response(response);
    return result;
}

}  // namespace

MetricsServer::MetricsServer(const std::string& where) : daemon_(nullptr, MHD_stop_daemon) {
    constexpr unsigned kMostConnections = 32;
    constexpr unsigned kSecondsOfSilence = 10;
    const OpenFile listener = listenOn(where);
    url_ = urlOf(listener);
    const AllSignalsBlocked blocked;
    // It closes the descriptor that it is given.
    daemon_.reset(MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_ITC, 0, nullptr, nullptr, answer,
                                   this, MHD_OPTION_LISTEN_SOCKET, fcntl(listener.get(), F_DUPFD_CLOEXEC, 0),
                                   MHD_OPTION_CONNECTION_LIMIT, kMostConnections,
                                   MHD_OPTION_CONNECTION_TIMEOUT, kSecondsOfSilence, MHD_OPTION_END));
    if (!daemon_) {
        throw SystemError("cannot serve " + url_, "Check the limits on threads and open files.");
    }
}

void MetricsServer::publish(std::string text) {
    const std::lock_guard lock(mutex_);
    text_ = std::move(text);
}

std::string MetricsServer::latest() const {
    const std::lock_guard lock(mutex_);
    return text_;
}

}  // namespace slicescope
