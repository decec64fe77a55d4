import unittest

from parity import is_even


class TestParity(unittest.TestCase):
    def test_is_even(self):
        self.assertEqual([n for n in range(6) if is_even(n)], [0, 2, 4])
