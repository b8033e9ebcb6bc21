! Sets a matrix on the device, scales part of a row there, and gets it back.
!
!     gfortran $(pkg-config --variable=fortran_source tephrite) scale_row.f90 $(pkg-config --libs tephrite)
program scale_row
  use tephrite
  implicit none
  integer, parameter :: rows = 4, cols = 5
  real :: a(rows, cols)
  type(tephrite_context) :: cx
  type(tephrite_pointer) :: on_device
  integer :: i, j

  a = reshape([((real(10 * i + j), i = 1, rows), j = 1, cols)], shape(a))

  call tephrite_create(cx, require_opencl=.true.)
  call tephrite_alloc(cx, on_device, size(a), mold=a(1, 1))
  call tephrite_ssetmatrix(cx, 'N', rows, cols, a, rows, on_device, rows)

  ! a(2, 3:), whose elements are `rows` apart.
  call tephrite_sscal(cx, cols - 2, 100.0, on_device + (1 + 2 * rows), rows)

  call tephrite_sgetmatrix(cx, 'N', rows, cols, on_device, rows, a, rows)
  call tephrite_free(cx, on_device)
  call tephrite_destroy(cx)

  print '(5i6)', (nint(a(i, :)), i = 1, rows)
end program
