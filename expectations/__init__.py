"""Great Expectations suites for what the readers load, and their results as messages."""

import os

# Great Expectations reports usage unless told not to before it is imported.
os.environ["GX_ANALYTICS_ENABLED"] = "false"
