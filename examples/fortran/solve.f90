! Solves a system in host memory, on the GPU if there is one and the system is large enough to gain.
!
!     gfortran $(pkg-config --variable=fortran_source tephrite) solve.f90 $(pkg-config --libs tephrite)
program solve
  use tephrite
  implicit none
  real(c_double) :: a(3, 3), b(3)
  integer(c_int) :: pivots(3)
  type(tephrite_context) :: cx

  a(1, :) = [2, 1, -1]
  a(2, :) = [-3, -1, 2]
  a(3, :) = [-2, 1, 2]
  b = [8, -11, -3]

  call tephrite_create(cx)
  call tephrite_dgesv(cx, 3, 1, a, 3, pivots, b, 3)
  call tephrite_destroy(cx)

  print '(a, 3f6.2)', 'x =', b
end program
