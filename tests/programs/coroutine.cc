// A generator, whose body compilers move into functions of their own.
#include <coroutine>

volatile unsigned sink;

struct generator {
    struct promise_type {
        generator get_return_object()
        {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        std::suspend_always initial_suspend()
        {
            return {};
        }
        std::suspend_always final_suspend() noexcept
        {
            return {};
        }
        std::suspend_always yield_value(unsigned)
        {
            return {};
        }
        void return_void()
        {
        }
        void unhandled_exception()
        {
        }
    };
    std::coroutine_handle<promise_type> handle;
};

__attribute__((noinline)) unsigned leaf(unsigned x)
{
    sink = x;
    return x * 3;
}

__attribute__((noinline)) generator numbers(unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        if (i % 8 == 0)
            sink = leaf(i); // the rare call
        co_yield i;
    }
}

int main()
{
    for (generator all = numbers(-1U); !all.handle.done();)
        all.handle.resume();
}
