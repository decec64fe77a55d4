import unittest

from stats import largest


class TestStats(unittest.TestCase):
    def test_largest(self):
        self.assertEqual(largest([3, 9, 4]), 9)
        self.assertEqual(largest([-1, -5]), -1)
