// Lissom for C++17: handles that free themselves, results in place of output pointers, and lambdas as
// callbacks. It allocates nothing, and needs neither exceptions nor RTTI.
// SPDX-License-Identifier: MIT OR Apache-2.0
//
// ls_pose_set_blend(pose, a, b, w) is pose.set_blend(a, b, w), and so on for every function. The structs
// and enums are those of lissom.h, and a handle converts to its C pointer, so the two APIs mix freely.

#ifndef LISSOM_HPP
#define LISSOM_HPP

#include "lissom.h"

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <iterator>
#include <tuple>
#include <type_traits>
#include <utility>

#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
#define LISSOM_HAS_EXCEPTIONS 1
#include <stdexcept>
#else
#define LISSOM_HAS_EXCEPTIONS 0
#endif

namespace lissom {

#if LISSOM_HAS_EXCEPTIONS
// Thrown only by Status::expect_ok and Result::value.
class Error : public std::runtime_error {
public:
    Error(ls_status code, const char *message) : std::runtime_error(message), code_(code) {}
    ls_status code() const noexcept { return code_; }

private:
    ls_status code_;
};
#endif

// Whether a call succeeded. True means success, the opposite of an ls_status.
class [[nodiscard]] Status {
public:
    Status(ls_status code) noexcept : code_(code) {}

    explicit operator bool() const noexcept { return code_ == LS_OK; }
    ls_status code() const noexcept { return code_; }
    // Read it on the failing thread, before that thread's next failure.
    const char *message() const noexcept { return *this ? "" : ls_last_error_message(); }

    // On failure it throws Error; without exceptions, it prints the message and aborts.
    void expect_ok() const {
        if (!*this) {
#if LISSOM_HAS_EXCEPTIONS
            throw Error(code_, message());
#else
            std::fprintf(stderr, "lissom: %s\n", message());
            std::abort();
#endif
        }
    }

private:
    ls_status code_;
};

// A status and a value. After a failure the value is zero, a struct's defaults, or an empty handle, on which
// every call fails safely.
template <typename T> class [[nodiscard]] Result : public Status {
public:
    Result(ls_status code, T value) noexcept : Status(code), value_(std::move(value)) {}

    T &operator*() &noexcept { return value_; }
    const T &operator*() const &noexcept { return value_; }
    T operator*() &&noexcept { return std::move(value_); }
    T *operator->() noexcept { return &value_; }
    const T *operator->() const noexcept { return &value_; }

    // The value, after expect_ok().
    T &value() & { return expect_ok(), value_; }
    const T &value() const & { return expect_ok(), value_; }
    T value() && { return expect_ok(), std::move(value_); }

private:
    T value_;
};

// A parameter for an array: a C array, std::array, std::vector, std::span, {pointer, count} or, for an
// input, {a, b, c}.
template <typename T> class Span {
public:
    Span() noexcept = default;
    // A template, so that {0, 1} is a list of two numbers.
    template <typename U, typename = std::enable_if_t<std::is_convertible_v<U (*)[], T (*)[]>>>
    Span(U *data, size_t size) noexcept : data_(data), size_(size) {}
    template <typename Range, typename = decltype(Span(std::data(std::declval<Range &>()), size_t()))>
    // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): it copies a Span too.
    Span(Range &&range) noexcept : data_(std::data(range)), size_(std::size(range)) {}
    template <typename U = T, typename = std::enable_if_t<std::is_const_v<U>>>
    Span(const std::initializer_list<std::remove_const_t<T>> &list) noexcept
        : data_(std::data(list)), size_(list.size()) {}

    T *data() const noexcept { return data_; }
    size_t size() const noexcept { return size_; }

private:
    T *data_ = nullptr;
    size_t size_ = 0;
};

// A parameter for a struct that Lissom reads: a value, a pointer, or nullptr where the C function allows it.
template <typename T> class In {
public:
    In(const T &value) noexcept : pointer_(&value) {}
    In(const T *pointer) noexcept : pointer_(pointer) {}
    operator const T *() const noexcept { return pointer_; }

private:
    const T *pointer_;
};

namespace detail {

template <typename Raw> struct Traits;

// The base of a handle with one owner. It moves.
template <typename Raw> class Unique {
public:
    using raw_type = Raw;

    Unique() noexcept = default;
    Unique(Unique &&other) noexcept : raw_(other.hand_over()) {}
    Unique &operator=(Unique &&other) noexcept { return take_over(other.hand_over()), *this; }
    ~Unique() { Traits<Raw>::destroy(raw_); }

    Raw *get() noexcept { return raw_; }
    const Raw *get() const noexcept { return raw_; }
    operator Raw *() noexcept { return raw_; }
    operator const Raw *() const noexcept { return raw_; }

    // Frees what it holds, and takes over a pointer that the caller owns.
    void take_over(Raw *raw) noexcept { Traits<Raw>::destroy(std::exchange(raw_, raw)); }
    // Hands the pointer over to the caller, who must free it.
    [[nodiscard]] Raw *hand_over() noexcept { return std::exchange(raw_, nullptr); }

private:
    Raw *raw_ = nullptr;
};

// The base of a reference-counted handle. It also copies.
template <typename Raw> class Shared : public Unique<Raw> {
public:
    Shared() noexcept = default;
    Shared(const Shared &other) noexcept : Unique<Raw>() { this->take_over(Traits<Raw>::retain(other)); }
    Shared(Shared &&) noexcept = default;
    // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it retains before it releases.
    Shared &operator=(const Shared &other) noexcept {
        return this->take_over(Traits<Raw>::retain(other)), *this;
    }
    Shared &operator=(Shared &&) noexcept = default;
};

template <typename Pointer, typename Find> struct Trampoline;
template <typename Find, typename R, typename... Arguments>
struct Trampoline<R (*)(void *, Arguments...), Find> {
    // An exception must not pass through Lissom, so one that leaves a callback ends the program.
    static R call(void *user, Arguments... arguments) noexcept {
        return static_cast<R>(Find::in(user)(arguments...));
    }
};

template <typename Callable> struct Whole {
    static Callable &in(void *user) noexcept { return *static_cast<Callable *>(user); }
};

template <typename Tuple, size_t Index> struct Element {
    static auto &in(void *user) noexcept { return std::get<Index>(*static_cast<Tuple *>(user)); }
};

template <typename Tuple, size_t... Indices, typename... Pointers>
void bind_elements(std::index_sequence<Indices...>, Pointers &...pointers) noexcept {
    ((pointers = &Trampoline<Pointers, Element<Tuple, Indices>>::call), ...);
}

} // namespace detail

// Takes over a pointer that the caller owns: adopt<Pose>(pointer).
template <typename Handle> Handle adopt(typename Handle::raw_type *raw) noexcept {
    Handle handle;
    handle.take_over(raw);
    return handle;
}

// Adds a reference to a shared object: share<Rig>(pointer).
template <typename Handle> Handle share(const typename Handle::raw_type *raw) noexcept {
    return adopt<Handle>(detail::Traits<typename Handle::raw_type>::retain(raw));
}

// The methods of an object that something else owns, such as the pose that a callback is given. It acts as a
// pointer.
template <typename Handle> class Borrowed {
    using Mutable = std::remove_const_t<Handle>;
    using Raw = typename Mutable::raw_type;
    using Pointer = std::conditional_t<std::is_const_v<Handle>, const Raw *, Raw *>;

public:
    Borrowed(Pointer raw = nullptr) noexcept { handle_.take_over(const_cast<Raw *>(raw)); }
    Borrowed(const Borrowed &other) noexcept : Borrowed(other.handle_.get()) {}
    // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it reads before it writes.
    Borrowed &operator=(const Borrowed &other) noexcept {
        Raw *raw = other.handle_.get();
        (void)handle_.hand_over();
        return handle_.take_over(raw), *this;
    }
    ~Borrowed() { (void)handle_.hand_over(); }

    Handle *operator->() const noexcept { return &handle_; }
    operator Pointer() const noexcept { return handle_.get(); }

private:
    mutable Mutable handle_;
};

// The C callback of type Pointer that calls a lambda, given user(lambda). The lambda takes the callback's
// parameters without the user pointer. It is not copied, so it must outlast its use.
template <typename Pointer, typename Callable> Pointer callback(Callable &) noexcept {
    return &detail::Trampoline<Pointer, detail::Whole<Callable>>::call;
}

template <typename Callable> void *user(Callable &callable) noexcept {
    return const_cast<std::remove_const_t<Callable> *>(&callable);
}

// Sets a struct's callback: connect(lambda, options.warning_user, options.on_warning).
template <typename Callable, typename Pointer>
void connect(Callable &callable, void *&user_field, Pointer &callback_field) noexcept {
    user_field = user(callable);
    callback_field = callback<Pointer>(callable);
}

// Sets callbacks that share a user pointer, from a tuple with a lambda for each.
template <typename... Callables, typename... Pointers>
void connect_each(std::tuple<Callables...> &callables, void *&user_field, Pointers &...fields) noexcept {
    static_assert(sizeof...(Callables) == sizeof...(Pointers), "each callback needs one lambda");
    user_field = &callables;
    detail::bind_elements<std::tuple<Callables...>>(std::index_sequence_for<Pointers...>(), fields...);
}

} // namespace lissom

#include "lissom_classes.hpp"

#endif
