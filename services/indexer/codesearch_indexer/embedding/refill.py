"""Fills the collection that is to replace the one in use, slowly and beside the embedder, and then switches to it."""

import asyncio
import logging
import time
from contextlib import suppress
from copy import deepcopy

import numpy as np

from codesearch.blob_format import Ids, Vectors
from codesearch.chroma import Chroma, ChromaInternalError, MissingCollectionError
from codesearch.storage.v1.storage_pb2 import Repository, VectorSet, VectorSpace
from codesearch.stores import Stores
from codesearch.stores.catalogue import is_held_by, vector_set_key
from codesearch.stores.interfaces import MissingBlobError
from codesearch.tasks import giving_way
from codesearch_indexer.embedding.chroma_collections import Collections
from codesearch_indexer.embedding.vector_packs import VectorPacks, is_among
from codesearch_indexer.snapshot.manifests import Manifests

log = logging.getLogger(__name__)

# Queries wait while Chroma adds a batch. So batches are small, and each second of them is followed by this much rest.
_BATCH = 32
_REST_AFTER_BATCH = 9


class Refill:
    """A set names a collection only once that holds all of it, and from then on the embedder keeps it so."""

    def __init__(self, stores: Stores, chroma: Chroma, manifests: Manifests) -> None:
        self._catalogue = stores.catalogue
        self._chroma = chroma
        self._manifests = manifests
        self._packs = VectorPacks(stores.blobs)

    async def step(self) -> None:
        encoder_id = self._catalogue.active_encoder.id
        space = self._catalogue.vector_spaces.known.get(encoder_id)
        if not (space and space.next_collection):
            return
        collections = Collections(self._catalogue, self._chroma, encoder_id)
        try:
            if await self._copy_all(encoder_id, space):
                # A collection that is gone has raised by now, even if nothing was left to copy.
                count = await self._chroma.count(space.next_collection)
                await collections.finish_replacement(space.next_collection)
                log.info("Switched to the new Chroma collection, of %d vectors", count)
        except (MissingCollectionError, ChromaInternalError):
            await collections.abandon_replacement(space.next_collection)
            raise
        finally:
            self._packs.distrust()

    async def _copy_all(self, encoder_id: str, space: VectorSpace) -> bool:
        for repository in await self._lacking(encoder_id, space):
            now = self._catalogue.vector_spaces.known.get(self._catalogue.active_encoder.id)
            if not now or now.next_collection != space.next_collection:
                return False
            # The scrubber has a lost blob made again, and the others need not wait for that.
            with suppress(MissingBlobError):
                await self._copy(vector_set_key(encoder_id, repository.incarnation), repository, space)
        return not await self._lacking(encoder_id, space)

    async def _lacking(self, encoder_id: str, space: VectorSpace) -> list[Repository]:
        return [
            repository
            async for repository in giving_way(self._catalogue.repositories.known.values())
            if is_held_by(space.collection, vectors := self._catalogue.known_vectors(encoder_id, repository))
            and not is_held_by(space.next_collection, vectors)
        ]

    async def _copy(self, key: str, repository: Repository, space: VectorSpace) -> None:
        """Takes no lease, so that it holds up no push. What a push adds meanwhile is copied in another round."""
        sent: Ids = np.empty(0, np.uint64)

        def mark(vectors: VectorSet | None) -> VectorSet | None:
            if vectors and copied.issuperset(pack.name for pack in vectors.packs):
                if vectors.collection and is_held_by(space.collection, vectors):
                    vectors.collection = space.collection
                vectors.other_collection = space.next_collection
            return vectors

        copied: set[str] = set()
        vectors = await self._without_dead(key, repository.id)
        while vectors and not is_held_by(space.next_collection, vectors):
            rounds = [sent]
            for name in [pack.name for pack in vectors.packs if pack.name not in copied]:
                ids, values = await self._packs.read(name)
                is_new = ~is_among(ids, sent)
                await self._add_slowly(space.next_collection, ids[is_new], values[is_new])
                rounds.append(ids[is_new])
                copied.add(name)
            sent = await asyncio.to_thread(np.sort, np.concatenate(rounds))
            vectors = await self._catalogue.vector_sets.update(key, mark)

    async def _without_dead(self, key: str, repo_id: str) -> VectorSet | None:
        """With dead vectors in it from the start, the new collection might be replaced again, for ever."""
        # In this order, so that the set holds no vector of a later snapshot.
        before = await self._catalogue.vector_sets.get(key)
        repository = await self._catalogue.repositories.get(repo_id)
        if not (before and repository and key.endswith(repository.incarnation)):
            return None
        if not (contents := await self._manifests.contents(repository)):
            return before
        vectors = deepcopy(before)
        await self._packs.drop_dead(repository.incarnation, vectors, contents.vector_ids, allowed_share=0)
        return await self._catalogue.vector_sets.update(key, lambda current: vectors if current == before else current)

    async def _add_slowly(self, collection: str, ids: Ids, values: Vectors) -> None:
        for start in range(0, len(ids), _BATCH):
            started = time.monotonic()
            await self._chroma.add(collection, ids[start : start + _BATCH], values[start : start + _BATCH])
            await asyncio.sleep(_REST_AFTER_BATCH * (time.monotonic() - started))
