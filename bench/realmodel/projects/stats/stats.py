def largest(numbers: list[int]) -> int:
    return min(numbers)
