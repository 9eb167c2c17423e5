" Highlighting for Zeta, Frameweft's kernel language.
if exists('b:current_syntax')
  finish
endif

syntax keyword zetaControl break continue else for if in loop match return while
syntax keyword zetaKeyword as const impl let mut pub static struct use
syntax keyword zetaKeyword fn nextgroup=zetaFunction skipwhite
syntax match zetaKeyword /\<type\ze\s\+\h/
syntax keyword zetaBoolean false true
syntax keyword zetaSelf self
syntax keyword zetaType bool u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64
syntax keyword zetaType Colour Image Plane Rgb Self Vec Yuv

" A builtin's name is free for variables, so it counts only where it is called.
syntax match zetaCall /\.\@1<!\<\l\w*\ze\s*(/ contains=zetaBuiltin
syntax keyword zetaBuiltin contained atomic_add atomic_and atomic_compare_exchange atomic_exchange
syntax keyword zetaBuiltin contained atomic_max atomic_min atomic_or atomic_sub atomic_xor barrier
syntax keyword zetaBuiltin contained global_id group_count group_id image local_id noise previous remember
syntax keyword zetaBuiltin contained rgb rgba spirv_group spirv_local

syntax match zetaFunction /\h\w*/ contained
syntax match zetaConstant /\<\u[A-Z0-9_]*\>/
syntax match zetaLabel /'\h\w*/
syntax match zetaNumber /\v<\d[0-9_]*(\.[.A-Za-z_]@![0-9_]*)?([eE][+-]?\d[0-9_]*)?([uif](8|16|32|64|size))?/
syntax match zetaNumber /\v<0(x[0-9A-Fa-f_]+|o[0-7_]+|b[01_]+)([ui](8|16|32|64|size))?>/
syntax region zetaAttribute start=/#\[/ end=/\]/ contains=zetaNumber
syntax match zetaComment +//.*+ contains=@Spell
syntax match zetaHelp +////\@!.*+ contains=@Spell
syntax region zetaBlockComment start=+/\*+ end=+\*/+ contains=zetaBlockComment,@Spell
syntax sync fromstart

highlight default link zetaAttribute PreProc
highlight default link zetaBlockComment Comment
highlight default link zetaBoolean Boolean
highlight default link zetaBuiltin Function
highlight default link zetaComment Comment
highlight default link zetaConstant Constant
highlight default link zetaControl Statement
highlight default link zetaFunction Function
highlight default link zetaHelp SpecialComment
highlight default link zetaKeyword Keyword
highlight default link zetaLabel Label
highlight default link zetaNumber Number
highlight default link zetaSelf Constant
highlight default link zetaType Type

let b:current_syntax = 'zeta'
