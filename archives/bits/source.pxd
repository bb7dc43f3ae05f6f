cimport cython

cdef list _MASKS

cdef class BitSource:
    cdef bytes _data
    cdef object _window
    cdef readonly Py_ssize_t _size
    cdef Py_ssize_t _held, _window_stop

    @cython.locals(start=Py_ssize_t, stop=Py_ssize_t)
    cdef _bits_outside_window(self, count)
