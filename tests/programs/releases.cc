// With NEW defined, nearly every mangled name changes and no code does.
#define CALLED __attribute__((noinline))

volatile int sink;

namespace library
{
#ifndef NEW
inline namespace v1
{
using Count = int;
template <int Tag> struct Reader;
#define READER(source) Reader<0>
#else
inline namespace v2_0
{
using Count = long;
template <int Tag> struct Reader;
#define READER(source) Reader<source>
#endif

template <int Tag> struct Reader {
    CALLED static void read(Count n)
    {
        sink = (int)n;
    }
};

template <typename T> CALLED void store(T value, Count n)
{
    sink = (int)(value + n);
}

} // namespace
} // namespace library

CALLED static void local(int n)
{
    sink = -n;
}

int main(int argc, char **)
{
    library::store<char>((char)argc, argc);
    library::store<short>((short)argc, argc);
    library::READER(1)::read(argc);
    library::READER(2)::read(argc);
    local(argc);
}
