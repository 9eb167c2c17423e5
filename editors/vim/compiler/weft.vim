" :make checks the file. The errorformat reads any other command of weft too.
if exists('current_compiler')
  finish
endif
let current_compiler = 'weft'

CompilerSet makeprg=weft\ check\ %:S
" A column counts characters, which is Vim's screen column unless the line has tabs.
CompilerSet errorformat=%f:%l:%v:\ %trror:\ %m,%f:%l:%v:\ %tarning:\ %m
CompilerSet errorformat+=%-G%*[\ 0-9]\|%.%#
