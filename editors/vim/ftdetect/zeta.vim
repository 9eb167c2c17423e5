autocmd BufNewFile,BufRead *.zeta setfiletype zeta
