// An HTTP server on Boost.Beast (Debian: libboost-dev), whose threads share one event loop and one
// store. It listens on loopback, writes its port to the file that PORT_FILE names, and ends after
// so many requests. The script under-load sends them.
//
//     server REQUESTS
#include <atomic>
#include <boost/asio/strand.hpp>
#include <boost/beast/core.hpp>
#include <boost/beast/http.hpp>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <map>
#include <mutex>
#include <thread>

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
using asio::ip::tcp;
using Request = http::request<http::string_body>;
using Response = http::response<http::string_body>;

namespace
{

struct Server {
    asio::io_context events;
    tcp::acceptor acceptor{events, {asio::ip::address_v4::loopback(), 0}};
    std::atomic<long> requests_left{0};
    std::mutex lock;
    std::map<std::string, std::string> store;
};

Response answer(Server &server, const Request &request)
{
    Response response{http::status::ok, request.version()};
    const std::string key(request.target());
    {
        const std::lock_guard<std::mutex> guard(server.lock);

        if (request.method() == http::verb::put) {
            server.store[key] = request.body();
            response.result(http::status::created);
        } else if (auto found = server.store.find(key); found != server.store.end()) {
            response.body() = found->second;
        } else {
            response.result(http::status::not_found);
        }
    }
    response.set(http::field::content_type, "text/plain");
    response.set(http::field::etag, std::to_string(std::hash<std::string>{}(response.body())));
    response.keep_alive(request.keep_alive());
    response.prepare_payload();
    return response;
}

class Session : public std::enable_shared_from_this<Session>
{
  public:
    Session(Server &owner, tcp::socket socket) : server(owner), stream(std::move(socket))
    {
    }

    void read()
    {
        request = {};
        stream.expires_after(std::chrono::minutes(1));
        http::async_read(stream, buffer, request,
                         beast::bind_front_handler(&Session::on_read, shared_from_this()));
    }

  private:
    void on_read(beast::error_code error, size_t /* size */)
    {
        if (error)
            return;
        response = answer(server, request);
        http::async_write(stream, response,
                          beast::bind_front_handler(&Session::on_write, shared_from_this()));
    }

    void on_write(beast::error_code error, size_t /* size */)
    {
        if (--server.requests_left == 0)
            server.events.stop();
        else if (!error)
            read();
    }

    Server &server;
    beast::tcp_stream stream;
    beast::flat_buffer buffer;
    Request request;
    Response response;
};

void accept(Server &server)
{
    server.acceptor.async_accept(
        asio::make_strand(server.events), [&server](beast::error_code error, tcp::socket socket) {
            if (!error)
                std::make_shared<Session>(server, std::move(socket))->read();
            accept(server);
        });
}

} // namespace

int main(int argc, char **argv)
try {
    const char *port_file = std::getenv("PORT_FILE");
    Server server;

    if (argc != 2 || !port_file) {
        std::cerr << "usage: under-load server REQUESTS\n";
        return 2;
    }
    server.requests_left = std::strtol(argv[1], nullptr, 10);
    accept(server);
    std::ofstream(port_file) << server.acceptor.local_endpoint().port() << '\n';
    std::thread second([&server] { server.events.run(); });
    server.events.run();
    second.join();
    std::cout << "done\n";
} catch (const std::exception &error) {
    std::cerr << "server: " << error.what() << '\n';
    return 1;
}
