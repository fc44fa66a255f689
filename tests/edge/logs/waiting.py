import time


def wait_until(condition):
    """For another thread. The limit is only there to end a test that has failed."""
    limit = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < limit
        time.sleep(0.005)
