"""Which part of a list a request asks for."""

from collections.abc import Sequence
from typing import Protocol, TypedDict, TypeVar

from codesearch.errors import InvalidArgumentError
from codesearch.limits import DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE

Item = TypeVar("Item")


class PagedRequest(Protocol):
    page: int
    current_page: int
    page_size: int


class PageFields(TypedDict):
    current_page: int
    page_size: int
    total: int
    total_page: int


class Page:
    def __init__(self, request: PagedRequest) -> None:
        self.number = request.page or request.current_page or 1
        self.size = min(request.page_size or DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE)
        if self.number < 1 or self.size < 1:
            raise InvalidArgumentError("page and pageSize must not be negative")

    def of(self, items: Sequence[Item]) -> Sequence[Item]:
        return items[(self.number - 1) * self.size : self.number * self.size]

    def fields(self, total: int) -> PageFields:
        return PageFields(current_page=self.number, page_size=self.size, total=total, total_page=-(-total // self.size))
