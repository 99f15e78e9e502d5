"""The fixed limits on requests. Limits on files and repositories are settings."""

MAX_BODY_BYTES = 32 * 2**20
MAX_GRPC_BYTES = 64 * 2**20
# Of a gRPC request that carries neither files nor a webhook.
MAX_PLAIN_REQUEST_BYTES = 2**20
MAX_QUERY_LENGTH = 16_384
MAX_BATCH_FILES = 10_000
MAX_WAITING_BATCHES = 10_000
MAX_PATH_BYTES = 4096
MAX_BRANCH_PATTERNS = 100
MAX_BRANCHES = 1000
MAX_TAGS = 100
MAX_HISTORY_SECONDS = 20
# In a list of commits, and in one of those that changed a text.
MAX_COMMITS = 20_000
MAX_MATCHING_COMMITS = 1000
MAX_HISTORY_COMMITS = 10_000_000
DEFAULT_PAGE_SIZE = 10
MAX_PAGE_SIZE = 100
MAX_RANKED_HITS = 200
MAX_EXACT_HITS = 10_000
# Of a JSON message, outside its strings. Each may become an object of up to a hundred bytes.
MAX_JSON_SIGNS = 500_000
MAX_LIST_ITEMS = 10_000
MAX_EXACT_SECONDS = 10
MAX_CONTEXT_LINES = 20
# On each side of one hit.
MAX_CONTEXT_BYTES = 2**14
# A spreadsheet has 1,048,576 rows.
MAX_EXPORT_HITS = 1_000_000
MAX_EXPORT_SECONDS = 600
# At one agent, at once.
MAX_EXPORTS = 4
MAX_EXPORTS_OF_CALLER = 2
# How long the caller of a streaming RPC may read nothing.
MAX_STALL_SECONDS = 60
MAX_DEPENDENCIES = 10_000
# Of the build files and lock files on one branch.
MAX_BUILD_FILE_BYTES = 16 * 2**20


def is_refused_when_busy(rpc_path: str) -> bool:
    """Lists, accounts and administration stay within reach on a busy server."""
    return "CodeSearchService" in rpc_path and not rpc_path.endswith(("GitLangList", "GitUserRepos"))
