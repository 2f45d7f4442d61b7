"""Every limit of size, depth and time. docs/trust.md lists those that a user can hit.

Past a limit probe fails or doubts, and never guesses. "Seen" is the most among the packaged
targets and 105 wheels of 17 projects.
"""

MIB = 1024 * 1024

# Fetching. Past one of these, that package fails and the others are still read.
PAGE_BYTES = 64 * MIB  # decompressed; seen: 4.8 MiB
WHEEL_BYTES = 512 * MIB  # seen: 11.4 MiB
WHEEL_ENTRIES = 100_000  # seen: 3,849
WHEEL_DIRECTORY_BYTES = 32 * MIB  # the zip's list of entries; seen: 0.4 MiB
SOCKET_SECONDS = 15.0  # silence on a connection, each try
PAGE_SECONDS = 45.0  # receiving a page, or waiting for any more of a wheel
WHEEL_SECONDS = 300.0
SLOWEST_BYTES_PER_SECOND = 1024  # after a grace of SOCKET_SECONDS
RETRIES = 3
RETRY_AFTER_SECONDS = 10  # a server that asks for longer is tried again sooner
REDIRECTS = 10
DOWNLOADS_AT_ONCE = 8
CACHE_BYTES = 2048 * MIB  # by default

# Parsing, in a worker process.
MEMBER_BYTES = 4 * MIB  # one source file, of a wheel or a project; seen: 0.5 MiB
READ_SECONDS = 20.0  # one fact, or a large or irregular index page; seen: 3.3 s
WORKER_BYTES = 1024 * MIB  # its memory, except on Windows; seen: 298 MiB
DISCOVER_SECONDS = 300.0  # one wheel; litellm takes 59 s
DISCOVER_READINGS = 300  # the likeliest definitions; a note counts the rest
DISCOVER_SOURCE_BYTES = 6 * MIB  # held parsed; a default that needs more is not readable

# Releases that the stored history lacks.
RELEASES_BETWEEN = 30  # read between the two sides of a diff
RELEASES_EXPLAINED = 10  # read only to explain a verdict, or to date a dependency's change

# One fact. Past one of these, it is unresolved.
DEPENDENCIES_FOLLOWED = 12  # wheels that it leads through
FLOW_NODES = 500_000  # in one function's control-flow graph
NESTING = 120  # depth of definitions; seen: 8
EVALUATION_STEPS = 100_000  # seen: 774
INTEGER_BITS = 256
STRING_LENGTH = 10_000
EXPRESSION_LENGTH = 120  # a printed one is cut

# Whether a store runs on import. Past one of these, it may.
CALLERS_FOLLOWED = 100
CALLING_FILES = 30  # those that name one of the callers

# Following a None. Past one of these, it may be replaced.
FUNCTIONS_FOLLOWED = 400  # summaries, with a value and without
CALLS_DEEP = 25

# Hashing code.
EVIDENCE_DEFINITIONS = 40  # behind one replacement of a None; the rest count by name
EVIDENCE_DEPTH = 6
ENFORCING_STATEMENTS = 20  # of a longer function, only those that read the setting count

# The lock on stored files is held only while they are written, so a longer wait is a stopped run.
LOCK_SECONDS = 30.0

# pinned
LOCK_INCLUDES = 100  # files that one lock includes
RESOLVE_SECONDS = 900.0

# The Action. The first three are GitHub's. It counts characters, which bytes never undercount.
PULL_REQUEST_BYTES = 65_000
STEP_SUMMARY_BYTES = 1_000_000
ANNOTATIONS = 10  # of one kind
ANNOTATION_LENGTH = 1000
PROGRAM_SECONDS = 120.0  # one git or gh command
REFRESH_DAYS = 30  # between proposals of new releases that have no drift

# verify
BACKSTOP = 500  # model calls that are answered before a run is ended, by default
MODEL_REQUEST_BYTES = 64 * MIB
SCHEMA_DEPTH = 8  # to which arguments are made up
SILENCE_SECONDS = 60.0  # by default; the run then ends as hung
PAUSE_SECONDS = 5.0  # a longer gap between calls is a pause, where a run over --max-calls ends
SILENCES_IN_ALL = 3  # what a run's pauses may add up to
REFUSALS = 100  # requests that are no model calls
HANGING_TOOL_SECONDS = 10.0  # once a tool hangs on purpose; a longer timeout is not seen
IMPORT_SECONDS = 300.0
INSTALL_SECONDS = 900.0
OLDER_RELEASES_TRIED = 60  # when the newest cannot be installed
RUNS_AT_ONCE = 8
REASON_LENGTH = 600  # of an installer's error
RETURNED_LENGTH = 160  # of a run's text

# The search for the costliest run.
COSTLIEST_RUNS = 200  # then a program is inconclusive
MIXES_TRIED = 16  # combinations in a structured reply
WORDS_TRIED = 6  # words of a prompt, as replies
GUESSES_TESTED = 24  # conversations of one kind whose guessed limit is tested
PROMPTS_FAILED = 8  # later prompts at which faults begin

# scan
NOTEBOOK_BYTES = 64 * MIB  # with its outputs
SCAN_INDEX_SECONDS = 3.0  # then the newest stored release stands in for the current one
SCAN_HALF_CHARACTERS = 400_000  # the least code that a second process is started for
SCAN_HALF_SECONDS = 3600.0  # then the first process does that half too
# One value. Past one of these, it is unknown.
SCAN_NESTING = 60
SCAN_STEPS = 1000
SCAN_VALUES = 24  # that one expression may stand for
SCAN_CALLS_DEEP = 5  # a deeper call stands for any call of its function
# One cycle.
SCAN_PATHS = 48  # kept apart at one statement; a finding rests only on one that was kept
SCAN_WORK = 50_000  # statements walked, once for each path; then the cycle is unclear
# Ceilings. Past one of these, they are coarser, and never lower.
SCAN_CONTEXTS = 2000  # calls that are costed with their own arguments
SCAN_GRAPH_STATES = 3000
SCAN_GRAPH_WORK = 300_000  # steps to find a graph's dearest walk
SCAN_COUNTED = 4000  # steps to count a loop's passes one by one
