// The difference of two poles of a merge, or for singular values that of their squares.
INLINE Real apart(bool are_squared, Real pole, Real origin) { return (pole - origin) * (are_squared ? pole + origin : 1); }
