cimport cython

from archives.guid cimport Guid
from structops.core.bag_base cimport BagBase
from structops.core.tags.tag cimport Tag
from structops.core.tags.prediction cimport PredictedTag, TagTrie
from structops.core.tags.guessing cimport read_property

cdef int _STRUCT, _GUID, _BYTES, _NUMBER, _TEXT, _RECORD, _MAP, _STRUCTS, _BOOL, _END, _KEY_SIZE, _LARGE, _FEW_KEYS, _TYPE_KEY_SIZE
cdef object _new, _new_tuple, _pack_size, _unpack_size, _unpack_counts
cdef bytes _ZEROS, _EMPTY_MAP, _NO_TEXT

@cython.locals(loop=_Loop)
cpdef read_bag(ar, layout)

@cython.locals(loop=_Loop)
cpdef read_elements(ar, Py_ssize_t count, key, value, list keys, list values)

@cython.locals(lists=list)
cpdef new_map(cls, kind, removed)

@cython.locals(keys=list, values=list, entries=dict, position=Py_ssize_t)
cpdef index_if_few(made)

@cython.final
cdef class _Loop:
    cdef object ar, most
    cdef bytes data
    cdef Py_ssize_t end, depth, deepest, defer_over, threshold
    cdef bint has_plain_text

    cdef leave(self)

    @cython.locals(
        data=bytes, defer_over=Py_ssize_t, values=list, predicted=PredictedTag, fast_path=int,
        start=Py_ssize_t, size=Py_ssize_t, stop=Py_ssize_t,
    )
    cdef Py_ssize_t members(self, BagBase bag, TagTrie trie, Py_ssize_t pos, Py_ssize_t end, Py_ssize_t depth) except -1

    @cython.locals(data=bytes, predicted=PredictedTag, start=Py_ssize_t)
    cdef Py_ssize_t skip(self, TagTrie trie, Py_ssize_t pos, Py_ssize_t end, Py_ssize_t depth) except -1

    @cython.locals(key_trie=TagTrie, value_trie=TagTrie, _=Py_ssize_t)
    cdef Py_ssize_t elements(
        self, Py_ssize_t count, key, value, list keys, list values, Py_ssize_t pos, Py_ssize_t end, Py_ssize_t depth
    ) except -1

    @cython.locals(data=bytes, fast_path=int, stop=Py_ssize_t)
    cdef Py_ssize_t _untagged(self, list into, kind, Py_ssize_t pos, Py_ssize_t end, Py_ssize_t depth) except -1

    @cython.locals(bag=BagBase, stop=Py_ssize_t)
    cdef Py_ssize_t _struct(
        self, list into, kind, TagTrie trie, unread, Py_ssize_t pos, Py_ssize_t end, Py_ssize_t depth
    ) except -1

    @cython.locals(bag=BagBase, stop=Py_ssize_t)
    cdef Py_ssize_t _key(self, list into, kind, TagTrie trie, Py_ssize_t pos, Py_ssize_t end, Py_ssize_t depth) except -1

    @cython.locals(found=Tag)
    cdef Tag _through_kind(self, list values, Tag tag, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t depth)

    @cython.locals(data=bytes, keys=list, values=list, count=Py_ssize_t, inner=Tag, inner_at=Py_ssize_t)
    cdef _container(self, Tag tag, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t depth)

    cdef TagTrie _trie_of(self, kind)
    cdef _reader_at(self, Py_ssize_t pos, Py_ssize_t end, Py_ssize_t depth)
    cdef _put_off(self, TagTrie trie, PredictedTag predicted, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t depth)
    cdef TagTrie _after_failure(self, list values, TagTrie trie, tag, error, start, stop, depth)

    @cython.locals(data=bytes, predicted=PredictedTag, tag=Tag, end_of_tags=bytes)
    cdef PredictedTag _recognise(self, TagTrie trie, Py_ssize_t pos, Py_ssize_t end)

    @cython.locals(data=bytes, size=Py_ssize_t)
    cdef PredictedTag _if_here(self, TagTrie trie, Tag tag, Py_ssize_t pos, Py_ssize_t end)

    @cython.locals(data=bytes, predicted=PredictedTag, other=Tag, start=Py_ssize_t, size_at=Py_ssize_t)
    cdef PredictedTag _first_sight(self, TagTrie trie, Py_ssize_t pos, Py_ssize_t end)

cdef PredictedTag _parse_tag(ar, TagTrie trie)
cdef _runs_past(PredictedTag predicted, start, end)
@cython.locals(guid=Guid)
cdef _guid(bytes data, Py_ssize_t start)
