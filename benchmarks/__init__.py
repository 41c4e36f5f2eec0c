"""Speed and memory, each beside a peer in the same run. Run one at a time, on an idle machine."""
