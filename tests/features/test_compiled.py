import numpy as np
from numba.core import event

from soundalike.learn.solvers.smoothing import smooth_activity


def test_a_compiled_loop_leaves_no_listener_in_its_users_process():
    smooth_activity(np.zeros((3, 1)), np.array([0.1]))
    listeners = event._registered["numba:compile"]
    assert not [each for each in listeners if type(each).__module__.startswith("soundalike")]
