cimport cython

from structops.core.tags.tag cimport Tag

cdef Py_ssize_t _ENDLESS

@cython.final
cdef class Prefilter:
    cdef object _has_name, _is_wanted, _numbers
    cdef frozenset _sorts
    cdef tuple _exact, _any_case, _folded
    cdef bint _takes_any_key
    cdef dict _named, _needles, _last_ruled_out

    cdef dict _candidates(self, kind, value, Py_ssize_t depth)

    @cython.locals(values=list, position=Py_ssize_t, tag=Tag, named=tuple)
    cdef dict _of_bag(self, bag, Py_ssize_t depth)

    @cython.locals(position=Py_ssize_t, candidates=dict)
    cdef dict _of_list(self, element, list values, Py_ssize_t depth)

    @cython.locals(keys=list, values=list, position=Py_ssize_t)
    cdef dict _of_map(self, kind, entries, Py_ssize_t depth)

    cdef bint _is_named_by(self, key) except -1
    cdef bint _is_plain_record(self, kind) except -1
    cdef dict _of_record(self, kind, record, Py_ssize_t depth)

    @cython.locals(exact=tuple)
    cdef bint _may_be_in(self, kind, bytes data) except -1

cdef dict _with(dict candidates, Py_ssize_t position, dict below)
