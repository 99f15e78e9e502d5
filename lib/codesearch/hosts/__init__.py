"""Git hosts: discovery, credentials, webhooks, permissions, links and their own code search."""

from codesearch.hosts.base import Host
from codesearch.hosts.records import HostedRepository, Link, OnlineHit, Push, Visibility
from codesearch.hosts.registry import Hosts

__all__ = ["Host", "HostedRepository", "Hosts", "Link", "OnlineHit", "Push", "Visibility"]
