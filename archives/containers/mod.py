"""A mod: containers of the game's own kind and version, which hold only the files that differ."""

import functools
import os
import warnings
from pathlib import Path

from archives.containers.address import mod_files
from archives.containers.base import ROOT, Container, read_at, size_of
from archives.containers.city_hash import name_id
from archives.containers.container_header import StoreEntry, encode_container_header
from archives.containers.iostore import SIGNED, UE4_TYPES, IoStore, chunk_id
from archives.containers.iostore_writer import Chunk, encode_iostore
from archives.containers.mount import Entry, Mount, open_container, rank
from archives.containers.packing import pak_version_of
from archives.containers.pak import Pak
from archives.containers.pak_writer import Content, pak_pieces
from archives.errors import Error
from archives.io.file_types import PACKAGE_SUFFIXES, PART_SUFFIXES
from archives.io.files import replace_file, replace_with_pieces
from archives.io.transaction import Transaction, refuse_interrupted, stamp

# In bytes that no index points to. Only this tells a mod in the Paks folder from one of the game's own patches.
MARK = b"a structops mod\0"
_PACKAGE_FILES = PACKAGE_SUFFIXES + PART_SUFFIXES


class Mod:
    """Gathers files, and then adds them to those that the mod has. Whoever writes holds the lock of its .pak."""

    def __init__(self, stem: str, game: Mount) -> None:
        self._stem, self._game = stem, game
        self._pak, self._toc, self._cas = (Path(stem + suffix) for suffix in (".pak", ".utoc", ".ucas"))
        self._files: dict[str, Content] = {}
        self._chunks: dict[bytes, Chunk] = {}
        self._store: dict[int, StoreEntry] = {}
        self._header_version: int | None = None
        self._replaced: list[Entry] = []
        # The stems of the packages that are new. The package files that the mod had under one are another's.
        self._renewed: set[str] = set()
        self.backups: list[Path] = []

    @property
    def files(self) -> list[Path]:
        return [path for path in (self._pak, self._toc, self._cas) if path.is_file()]

    def add(self, entry: Entry, data: bytes | None = None, package: str | None = None) -> None:
        """New bytes for one of the game's entries, or with none, the entry as it is. It may go to another `package`."""
        container, path = entry.container, entry.path
        if package:
            path = self._game.stem_for(package, entry) + path[len(_stem(path)) :]
            self._renewed.add(_stem(path).lower())
        self._replaced.append(entry)
        if isinstance(container, IoStore):
            own = container.id_of(container.slots[entry.position])
            own = name_id(package).to_bytes(8, "little") + own[8:] if package else own
            self._chunks[own] = Chunk(own, path, entry.read() if data is None else data)
        else:
            self._files[path] = _content(entry) if data is None else lambda: [data]

    def list_package(self, package: int, entry: StoreEntry, header_version: int) -> None:
        self._store[package], self._header_version = entry, header_version

    def write(self, *, backup: bool) -> None:
        if not self._pak.parent.is_dir():
            raise Error(f"there is no folder {self._pak.parent} for the mod")
        refuse_interrupted([self._pak.parent.resolve()])
        old = [open_container(file, self._game.keys) for file in mod_files(self._stem)]
        self._refuse_game_files(old)
        pak = next((one for one in old if isinstance(one, Pak)), None)
        if self._chunks:
            self._write_iostore(next((one for one in old if isinstance(one, IoStore)), None), backup)
        # It comes last, since a game finds the other two by it.
        if self._files or not pak:
            self._write_pak(pak, backup)
        self._warn()

    def is_own(self, container: Container) -> bool:
        return os.path.realpath(os.path.splitext(container.file)[0]) == os.path.realpath(self._stem)

    def _is_kept(self, path: str) -> bool:
        return _stem(path).lower() not in self._renewed or not path.lower().endswith(_PACKAGE_FILES)

    def _refuse_game_files(self, old: list[Container]) -> None:
        if not old and self._cas.exists():
            raise Error(f"{self._cas} is there without its .utoc, and is not replaced", hint="choose another name")
        if not old or any(map(_has_mark, old)):
            return
        homes = [self._game.name, *(os.path.dirname(one.container.file) for one in self._replaced)]
        is_among_the_games = any(self._pak.resolve().is_relative_to(Path(home).resolve()) for home in homes)
        if is_among_the_games or any(one.is_encrypted or isinstance(one, IoStore) for one in old):
            cause = f"{old[0].file} is not a mod that structops has written, and may be the game's own"
            raise Error(cause, hint="choose another name")

    def _write_pak(self, old: Pak | None, backup: bool) -> None:
        new = {path.lower() for path in self._files}
        kept = (Entry(old, at) for at, path in enumerate(old.paths) if path.lower() not in new) if old else ()
        files = {entry.path: _content(entry) for entry in kept if self._is_kept(entry.path)} | self._files
        pieces = pak_pieces(files, pak_version_of(self._game), ROOT if files else "/", mark=MARK * bool(files))
        self.backups += filter(None, [replace_with_pieces(self._pak, pieces, backup=backup)])

    def _write_iostore(self, old: IoStore | None, backup: bool) -> None:
        like = next(one.container for one in self._replaced if isinstance(one.container, IoStore))
        stamps = {path: stamp(path) for path in (self._cas, self._toc)}
        chunks, store, version = dict[bytes, Chunk](), dict[int, StoreEntry](), self._header_version
        if old:
            if old.version != like.version:
                raise Error(f"{old.file} has IoStore version {old.version}, and this game has {like.version}")
            paths = dict(zip(old.slots, old.paths, strict=True))
            for slot in range(old.header.chunks):
                if old.id_of(slot)[-1] != old.types.container_header and self._is_kept(paths.get(slot, "")):
                    chunks[old.id_of(slot)] = Chunk(old.id_of(slot), paths.get(slot), old.read_chunk(slot))
            if old.container_header:
                store, version = old.container_header.entries(), old.container_header.version
        listed, container_id = list((chunks | self._chunks).values()), name_id(self._pak.stem)
        if version is not None:
            header = encode_container_header(version, container_id, store | self._store)
            listed.append(Chunk(chunk_id(container_id, like.types.container_header), None, header))
        toc, cas = encode_iostore(listed, like.version, container_id, is_sha1=like.types is UE4_TYPES)
        files = {self._cas: cas + MARK, self._toc: toc}
        if old:
            with Transaction(backup=backup) as transaction:
                transaction.stage(files, stamps)
                self.backups += transaction.commit()
        else:
            try:
                for path, data in files.items():
                    replace_file(path, data)
            except BaseException:
                self._cas.unlink(missing_ok=True)
                raise

    def _warn(self) -> None:
        others = [one for one in self._game.containers if not self.is_own(one)]
        paths = {path.lower() for path in (*self._files, *(one.path for one in self._chunks.values())) if path}
        own = rank(os.fspath(self._pak))[0]
        rivals = [one for one in others if rank(one.file)[0] >= own and not paths.isdisjoint(map(str.lower, one.paths))]
        if rivals:
            level = rank(rivals[-1].file)[0] // 100
            cause = f"the game may prefer {os.path.basename(rivals[-1].file)} to this mod"
            warnings.warn(f"{cause}; a name that ends in {f'_{level}' * bool(level)}_P outranks it", stacklevel=2)
        if any(map(_is_signed, others)):
            cause = "the game's containers are signed, so it may refuse any mod: only its makers can sign one"
            warnings.warn(cause, stacklevel=2)


def _stem(path: str) -> str:
    folder, slash, name = path.rpartition("/")
    return folder + slash + name.partition(".")[0]


def _content(entry: Entry) -> Content:
    return functools.partial(entry.container.pieces, entry.position)


def _has_mark(container: Container) -> bool:
    with open(container.data_file(0) if isinstance(container, IoStore) else container.file, "rb") as file:
        end = container.footer.index_offset if isinstance(container, Pak) else size_of(file)
        return end >= len(MARK) and read_at(file, end - len(MARK), len(MARK), "the mark") == MARK


def _is_signed(container: Container) -> bool:
    is_flagged = isinstance(container, IoStore) and container.header.flags & SIGNED
    return bool(is_flagged) or os.path.isfile(os.path.splitext(container.file)[0] + ".sig")
