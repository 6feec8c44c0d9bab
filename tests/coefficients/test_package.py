"""The public names, and what a first call loads."""

import pkgutil
import subprocess
import sys

from peerrank import coefficients


def test_no_module_can_take_the_place_of_a_public_name():
    assert not {module.name for module in pkgutil.iter_modules(coefficients.__path__)} & set(coefficients.__all__)


def test_the_kappas_and_alpha_load_no_slow_library():
    program = """if True:
        import sys
        from peerrank.coefficients import cohen_kappa, krippendorff_alpha
        cohen_kappa([1, 2, 2], [1, 2, 1])
        krippendorff_alpha([[1, 2], [2, 2]])
        print(sorted({"numba", "scipy"} & sys.modules.keys()))"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
