from hypothesis import given
from hypothesis import strategies as st

from skerry.interfaces.local.contention import Contention

EPOCH = 0.002


def share_in_single_file(contention, threads, cores, start=0.0, seconds=20.0, epoch=EPOCH):
    """Epochs end one after another. When the threads work together, they keep so many cores busy."""
    now, single = start, 0.0
    while now < start + seconds:
        if contention.single_file(now):
            now, single = now + epoch, single + epoch
            contention.measure(epoch, epoch, 1, now)
        else:
            now += epoch / threads
            contention.measure(epoch, epoch * cores / threads, threads, now)
    return single / seconds


@given(st.integers(2, 16), st.floats(0.5, 1.4))
def test_threads_that_hinder_each_other_spend_nearly_all_their_time_in_single_file(threads, cores):
    assert 0.95 < share_in_single_file(Contention(), threads, cores) < 1


@given(st.integers(2, 16), st.floats(1.5, 2))
def test_threads_that_gain_are_never_held_back(threads, cores):
    assert share_in_single_file(Contention(), threads, cores, seconds=1) == 0


def test_threads_work_together_again_within_a_second_of_it_paying():
    contention = Contention()
    share_in_single_file(contention, 2, 1.2)
    share_in_single_file(contention, 2, 1.9, start=20, seconds=1.1)
    assert share_in_single_file(contention, 2, 1.9, start=21.1) == 0


def test_one_hiccup_holds_them_back_only_briefly():
    contention = Contention()
    share_in_single_file(contention, 2, 1.2)
    share_in_single_file(contention, 2, 1.9, start=20, seconds=2)
    contention.measure(0.09, 0.01, 2, now=22)
    assert contention.single_file(22.01)
    assert not contention.single_file(22.05)


def test_a_lone_thread_and_a_slow_epoch_are_no_evidence():
    assert share_in_single_file(Contention(), 1, 1) == 0
    assert share_in_single_file(Contention(), 2, 1, epoch=0.5) == 0
