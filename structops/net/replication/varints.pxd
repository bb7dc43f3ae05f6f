cimport cython

from archives.bits.sink cimport BitSink, put

cpdef write_count(BitSink ar, number, order=*)
cpdef write_signed(BitSink ar, number, order=*)
cpdef write_mask(BitSink ar, list changed, Py_ssize_t length)
