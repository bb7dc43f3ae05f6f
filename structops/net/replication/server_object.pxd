cimport cython

from archives.bits.sink cimport BitSink, rewind
from structops.net.replication.link_object cimport LinkObjectState

cdef object _UNSEEN
cdef frozenset _IMMUTABLE
cdef Py_ssize_t _MOST_ENCODINGS

@cython.final
cdef class Encoding:
    cdef readonly tuple state, base, arriving
    cdef readonly Py_ssize_t size, listed_size
    cdef readonly object bits, listed

@cython.final
cdef class ServerObject:
    cdef object __weakref__
    cdef public object server, obj, guid, id_bits, protocol, parent, owner, groups, location, cell
    cdef public Py_ssize_t id_size
    cdef public long long next_poll
    cdef public bint is_autonomous, is_dormant, is_owner_only
    cdef public dict subobjects, viewers, switches
    cdef public set hidden_from
    cdef public tuple state
    cdef list _shadow, _encodings
    cdef dict _mentions, _reported

    @cython.locals(values=dict, changed=list, attributes=list, equalities=list, shadows=list, index=Py_ssize_t)
    cpdef list poll(self, references, list errors, only=*)

    @cython.locals(tracked=LinkObjectState, state=tuple, made=list, previous=tuple, hidden=tuple, usual=tuple)
    cpdef publish(self, viewers, changed, list errors)

    @cython.locals(encoding=Encoding, ar=BitSink)
    cpdef Encoding encoded(self, tuple state, tuple base)

    @cython.locals(state=list)
    cdef bint _set(self, Py_ssize_t index, quantized, shadow) except -1

    cdef tuple _hidden(self, link, bint is_owner, bint is_initial)

@cython.locals(other=tuple, items=list, index=Py_ssize_t)
cdef tuple _filtered(tuple state, tuple hidden, tuple previous, list made)

@cython.locals(values=dict)
cdef _flat_copy(value)
